import { Cron } from 'croner';
import { afterAll, expect, test } from 'vitest';
import { AebClient } from '../../client/client.js';
import { checkCron } from '../../client/schedule-timing.js';
import { useHome } from '../support/stack.js';

const { env } = useHome({ AEB_LOCAL_WORKER: '0' });
const client = new AebClient({ env });
afterAll(() => client.close());

const ZONE = 'Asia/Kolkata';

test.each([
  ...['0 22 * * 1#2', '0 22 * * 5L', '0 22 L * *', '0 22 15W * *', '0 22 LW * *', '0 22 ? * 1', '0 22 1 * +1'],
  ...['0 22 1 * mon', '0 22 */2 * 1', '0 22 1 * */2', '5/15 * * * *', '0 22 * * fri-mon', '0 22 * * sat-sun'],
  ...['0 0 22 * * *', '0 22 * * * 2030', '0 22 * * * #a', 'CRON_TZ=UTC 0 22 * * *', '@every 1h', '@reboot', '@DAILY'],
  ...['0 24 * * *', '*/0 * * * *', '0 22 0 * *', '0 22 31 4 *', '0 22 * * 8', '0 22 * * monday', ''],
])('"%s" is refused', (cron) => expect(() => checkCron(cron, ZONE)).toThrow(`"${cron}"`));

test('what is accepted comes due in Temporal exactly when it does in cron', async () => {
  const { temporal } = await client.backend.services();
  const accepted = [
    ...['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'],
    ...['0 22 * * *', '*/25 */7 * * *', '5-50/20 1,13-14 * * *', '05  09 * * *', '0 22 31 * *', '0 22 29 2 *'],
    ...['0 22 */10 * *', '0 22 2-30/9 */5 *', '0 22 1 JAN,jun-Aug *', '0 22 1 feb-nov/4 *'],
    ...[
      '0',
      '7',
      '0-7',
      '5-7',
      'fri-7',
      '7-7',
      '1-7/2',
      '2-7/2',
      '*/2',
      '*/3',
      'sun',
      'MON-fri',
      'sun-tue,6',
      '1,*/4',
    ].map((weekday) => `0 22 * * ${weekday}`),
  ];
  for (const [place, cron] of accepted.entries()) {
    checkCron(cron, ZONE);
    const schedule = await temporal.schedule.create({
      scheduleId: `cron-${place}`,
      spec: { cronExpressions: [cron], timezone: ZONE },
      action: { type: 'startWorkflow', workflowType: 'none', taskQueue: 'none' },
      state: { paused: true },
    });
    const [first, ...later] = (await schedule.describe()).info.nextActionTimes;
    const peer = new Cron(cron, { timezone: ZONE });
    expect(later.length, cron).toBeGreaterThanOrEqual(4);
    expect([first, ...later], cron).toEqual(peer.nextRuns(1 + later.length, new Date(first.getTime() - 1000)));
  }
});
