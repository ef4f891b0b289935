import { Cron } from 'croner';
import { messageOf, UserError } from '../core/errors.js';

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

export function checkCron(cron: string, timezone: string): void {
  const fix = `Give minute, hour, day, month and weekday, as in "${DEFAULT_CRON}".`;
  const fields = cron.split(/\s+/);
  let isEverDue: boolean;
  try {
    isEverDue = (cron.startsWith('@') || fields.length === 5) && new Cron(cron, { timezone }).nextRun() !== null;
  } catch (error) {
    throw new UserError(`"${cron}" is no cron expression (${messageOf(error)}). ${fix}`);
  }
  if (!isEverDue) throw new UserError(`"${cron}" is no five-field cron expression that ever comes due. ${fix}`);
  if (fields.length === 5 && [fields[2], fields[4]].every((field) => !/^[*?]/.test(field))) {
    throw new UserError(
      `"${cron}" names both a day of the month and a weekday. Cron takes that as either and Temporal as both, so make one of them *.`,
    );
  }
}
