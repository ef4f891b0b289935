import { Cron } from 'croner';
import { messageOf, UserError } from '../core/util/errors.js';

/** Clear of the small hours, in which a change of the clocks skips or repeats a time. */
export const DEFAULT_CRON = '0 22 * * *';

/** The zone's name as Temporal wants it; without a name, this machine's. */
export function zoneNamed(name?: string): string {
  const refusal = new UserError(`"${name}" is no time zone. Pass an IANA name, such as Europe/Berlin or UTC.`);
  // Newer versions of Node take an offset as a zone, and Temporal does not.
  if (name && /^[+-]/.test(name)) throw refusal;
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    // Only the case is corrected: Node maps some names to older ones, which a server may lack.
    return name && name.toLowerCase() !== known.toLowerCase() ? name : known;
  } catch {
    throw refusal;
  }
}

const WORDS = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const MONTHS = 'jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec';
const WEEKDAYS = 'sun|mon|tue|wed|thu|fri|sat';

/** A list of `*`, values and ranges, where `*` and a range may have a step. */
function fieldOf(value: string): RegExp {
  const item = `((\\*|(${value})-(${value}))(/\\d+)?|${value})`;
  return new RegExp(`^${item}(,${item})*$`, 'i');
}

const FIELDS = Object.entries({
  minute: fieldOf('\\d+'),
  hour: fieldOf('\\d+'),
  day: fieldOf('\\d+'),
  month: fieldOf(`\\d+|${MONTHS}`),
  weekday: fieldOf(`\\d+|${WEEKDAYS}`),
});
const FIX = `Give minute, hour, day, month and weekday, as in "${DEFAULT_CRON}".`;

function checkFields(cron: string): void {
  const fields = cron.split(/\s+/);
  if (fields.length !== FIELDS.length) throw new UserError(`"${cron}" is no five-field cron expression. ${FIX}`);
  for (const [place, [name, form]] of FIELDS.entries()) {
    if (form.test(fields[place])) continue;
    throw new UserError(
      `"${cron}" is no cron expression that Temporal reads as cron does: its ${name} is "${fields[place]}". ` +
        'Use *, values, ranges, steps and lists, as in */6, 1-5 or mon,thu, and no #, L, W, + or ?.',
    );
  }
  if (/-sun/i.test(fields[4])) {
    throw new UserError(`"${cron}" ends a range on "sun", which Temporal counts as 0. Write 7 there, as in 5-7.`);
  }
  if (fields[2] !== '*' && fields[4] !== '*') {
    throw new UserError(
      `"${cron}" names both a day of the month and a weekday. Cron takes that as either and Temporal as both, so make one of them *.`,
    );
  }
}

/** Accepts only what Temporal reads as cron does. It takes the `#2` of `1#2` for a comment, for one. */
export function checkCron(cron: string, timezone: string): void {
  if (!WORDS.test(cron)) checkFields(cron);
  let isEverDue: boolean;
  try {
    isEverDue = new Cron(cron, { timezone }).nextRun() !== null;
  } catch (error) {
    throw new UserError(`"${cron}" is no cron expression (${messageOf(error)}). ${FIX}`);
  }
  if (!isEverDue) throw new UserError(`"${cron}" is no five-field cron expression that ever comes due. ${FIX}`);
}
