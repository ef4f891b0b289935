import { CST, Lexer, parse, YAMLError } from 'yaml';
import { checkCount, formatBytes, LIMITS } from '../core/config/limits.js';
import { messageOf, UserError } from '../core/util/errors.js';

export const BACKSLASH_FIX = 'In double quotes a backslash starts an escape: use single quotes or forward slashes.';

export function tooDeep(what: string): UserError {
  return new UserError(`${what} nests more than ${LIMITS.configDepth} levels deep. No setting needs that.`);
}

/** The parser takes a kilobyte for each open level, and compares each key and alias with all the others. */
function checkShape(what: string, text: string): void {
  if (text.length > LIMITS.configBytes) {
    throw new UserError(`${what} is larger than the limit of ${formatBytes(LIMITS.configBytes)}. Save it as JSON.`);
  }
  let [brackets, dashes, keys, aliases, isText] = [0, 0, 0, 0, false];
  for (const token of new Lexer().lex(text)) {
    const type = isText ? null : CST.tokenType(token);
    isText = token === CST.SCALAR;
    if (type === 'flow-seq-start' || type === 'flow-map-start') brackets++;
    else if (type === 'flow-seq-end' || type === 'flow-map-end') brackets = Math.max(0, brackets - 1);
    else if (type === 'seq-item-ind' || type === 'explicit-key-ind') dashes++;
    else if (type === 'newline') dashes = 0;
    else if (type === 'map-value-ind') keys++;
    else if (type === 'alias') aliases++;
    if (brackets + dashes > LIMITS.configDepth) throw tooDeep(what);
  }
  checkCount(what, keys, LIMITS.configKeys, 'keys', 'Check that it is the right file.');
  checkCount(what, aliases, LIMITS.yamlAliases, 'aliases', 'Write the values out.');
}

export function parseYaml(what: string, text: string): unknown {
  checkShape(what, text);
  try {
    return parse(text, { maxAliasCount: LIMITS.yamlAliases, merge: true, logLevel: 'error' });
  } catch (error) {
    const code = error instanceof YAMLError ? error.code : undefined;
    if (code === 'RESOURCE_EXHAUSTION' || error instanceof RangeError) throw tooDeep(what);
    if (code === 'MULTIPLE_DOCS') {
      throw new UserError(`${what} holds several YAML documents. Remove the "---" between them.`);
    }
    const usual = text.includes('\u00a0') ? 'Replace its no-break spaces with plain ones.' : 'Correct it there.';
    const fix = code === 'BAD_DQ_ESCAPE' ? BACKSLASH_FIX : usual;
    throw new UserError(`${what} is not valid YAML: ${messageOf(error).split('\n')[0].replace(/:$/, '')}. ${fix}`);
  }
}
