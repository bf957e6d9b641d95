import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { fileWith, freshPath, program } from '../../src/acceptance/program.ts';

export const prepare = () => program(['python3']).prints(['build.py']);

const HEADER = 'employee,name,regular,overtime,holiday,night,pay';
/** From Monday 4 to Sunday 10 March. */
const WEEK = '2024-W10';

const march = (day: number, time: string) => `2024-03-${String(day).padStart(2, '0')} ${time}`;
/** An end that is earlier than the start is on the next day. */
const shift = (day: number, start: string, end: string, employee = 'ann') =>
  [employee, march(day, start), march(end < start ? day + 1 : day, end)].join();
const clockFile = (rows: string[]) => fileWith('clock.csv', ['employee,start,end', ...rows, ''].join('\n'));
const badLines = (stderr: string) => [...stderr.matchAll(/^line (\d+):/gm)].map(([, line]) => Number(line));

/** A copy of the program, and a new database in which ann earns 12.00 an hour, or 20 cents a minute. */
async function bakery(...setUp: string[]) {
  const database = freshPath('pay.db');
  const payroll = program([
    'python3',
    fileWith('payroll.pyz', readFileSync('dist/payroll.pyz')),
    '--db',
    database,
  ]);
  async function does(...commands: string[]) {
    for (const command of commands) await payroll.prints(command.split(' '));
  }
  await does('hire ann Ann', 'rate ann 2020-01-01 12', ...setUp);
  return {
    ...payroll,
    database,
    does,
    async refusesAll(...commands: string[]) {
      for (const command of commands) await payroll.refuses(command.split(' '));
    },
    imports: (...rows: string[]) => payroll.prints(['import', clockFile(rows)]),
    /** Ann's regular, overtime, holiday and night minutes, and her pay. */
    figures: async (week = WEEK) => /^ann,Ann,(.*)$/m.exec(await payroll.prints(['report', week]))?.[1],
    status: async (week = WEEK) =>
      z.object({ status: z.string() }).parse(JSON.parse(await payroll.prints(['report', week, '--json'])))
        .status,
  };
}

export default {
  async 'keeps its rules in SQLite, and refuses bad ones'() {
    const payroll = await bakery('rule round 15', 'rule break-length 0');
    await payroll.refusesAll('rule round 7', 'rule round 0', 'rule daily-limit 1.5', 'rule daily-limit many');
    assert.deepEqual((await payroll.prints(['rules'])).split('\n'), [
      'break-after=360',
      'break-length=0',
      'daily-limit=480',
      'holiday-percent=200',
      'night-percent=0',
      'overtime-percent=150',
      'round=15',
      'weekly-limit=2400',
    ]);
    assert.match(readFileSync(payroll.database, 'latin1'), /^SQLite format 3/);
  },
  async 'tells bad values from bad usage'() {
    const payroll = await bakery();
    await payroll.refusesAll(
      'hire ann Again',
      'hire Bob Bob',
      'hire abcdefghijklm Long',
      'rate bob 2024-01-01 10',
    );
    await payroll.refusesAll(...['0', '1.005', 'NaN'].map((amount) => `rate ann 2024-01-01 ${amount}`));
    await payroll.refusesAll('holiday 2023-02-29', 'holiday 20240301', 'report 2024-W53', 'close March');
    await payroll.refuses(['hire', 'bob', '']);
    await payroll.refuses(['import', freshPath('absent.csv')]);
    for (const args of [[], ['dance'], ['hire', 'bob'], ['report', WEEK, '--xml']])
      assert.equal((await payroll.run(args)).exitCode, 2);
  },
  async 'imports what a spreadsheet exports'() {
    const payroll = await bakery();
    const file =
      '\uFEFFend,note,employee,start\r\n2024-03-04 12:00,"late, ""again""",ann,"2024-03-04 09:00"\r\n\r\n';
    assert.equal(await payroll.prints(['import', fileWith('clock.csv', file)]), 'imported 1, skipped 0');
    await payroll.refuses(['import', fileWith('clock.csv', 'employee,start\nann,2024-03-05 09:00\n')]);
    assert.equal(await payroll.figures(), '180,0,0,0,36.00');
  },
  async 'skips shifts that it has already'() {
    const payroll = await bakery();
    const [first, second] = [shift(4, '09:00', '10:00'), shift(4, '10:00', '11:00')];
    assert.equal(await payroll.imports(first, first), 'imported 1, skipped 1');
    assert.equal(await payroll.imports(second, first, second), 'imported 1, skipped 2');
    assert.equal(await payroll.figures(), '120,0,0,0,24.00');
  },
  async 'names every bad row, and imports none of the file'() {
    const payroll = await bakery('hire bob Bob', 'rate bob 2024-03-05 10');
    const rows = [
      shift(4, '06:00', '22:00'),
      shift(4, '09:00', '10:00', 'eve'),
      '',
      shift(4, '23:00', '02:00', 'bob'),
      shift(5, '06:00', '22:01'),
      shift(6, '09:00', '09:00'),
      shift(7, '09:00', '25:00'),
      'ann',
      shift(8, '09:00', '10:00'),
    ];
    assert.deepEqual(badLines(await payroll.refuses(['import', clockFile(rows)])), [3, 5, 6, 7, 8, 9]);
    assert.equal(await payroll.prints(['report', WEEK]), `${HEADER}\nTOTAL,,0,0,0,0,0.00`);
  },
  async 'finds overlaps with stored shifts and earlier good rows'() {
    const payroll = await bakery('hire bob Bob', 'rate bob 2024-01-01 10');
    await payroll.imports(shift(3, '22:00', '04:00'));
    const rows = [
      shift(4, '03:59', '08:00'),
      shift(4, '04:00', '07:00'),
      shift(4, '03:00', '07:00', 'bob'),
      shift(5, '10:00', '11:00'),
      shift(5, '09:00', '12:00'),
    ];
    assert.deepEqual(badLines(await payroll.refuses(['import', clockFile(rows)])), [2, 6]);
  },
  async 'rounds clock times, and only then takes off a break'() {
    const payroll = await bakery('rule round 10');
    await payroll.imports(shift(4, '08:56', '15:04'), shift(5, '09:04', '15:05'), shift(6, '09:25', '10:00'));
    assert.equal(await payroll.figures(), '730,0,0,0,146.00');
  },
  async 'counts the daily limit over all the shifts that start on a day'() {
    const payroll = await bakery();
    await payroll.imports(shift(4, '20:00', '02:00'), shift(4, '06:00', '11:00'), shift(5, '09:00', '17:30'));
    assert.equal(await payroll.figures(), '960,180,0,240,246.00');
  },
  async 'does not count daily overtime towards the weekly limit'() {
    const payroll = await bakery();
    await payroll.imports(
      ...[4, 5, 6, 7].map((day) => shift(day, '07:00', '17:30')),
      shift(8, '07:00', '13:00'),
    );
    assert.equal(await payroll.figures(), '2280,480,0,0,600.00');
    await payroll.imports(shift(9, '07:00', '12:00'), shift(11, '07:00', '08:00'));
    assert.equal(await payroll.figures(), '2400,660,0,0,678.00');
    assert.equal(await payroll.figures('2024-W11'), '60,0,0,0,12.00');
  },
  async 'pays holiday minutes by the calendar, outside the limits'() {
    const payroll = await bakery('holiday 2024-03-05', 'holiday 2024-03-05', 'rule daily-limit 120');
    await payroll.imports(shift(4, '21:00', '01:00'), shift(5, '21:00', '02:00'));
    assert.equal(await payroll.figures(), '240,60,240,420,162.00');
  },
  async 'adds the night bonus to paid minutes of every kind, without compounding'() {
    const payroll = await bakery(
      'rule night-percent 25',
      'rule daily-limit 60',
      'rule holiday-percent 300',
      'holiday 2024-03-05',
    );
    await payroll.imports(shift(4, '21:30', '04:30'), shift(7, '05:30', '06:30'));
    assert.equal(await payroll.figures(), '120,90,240,390,214.50');
  },
  async 'keeps a shift in the day and week of its clocked start'() {
    const payroll = await bakery('rule round 15', 'rate ann 2024-03-11 60');
    await payroll.imports(shift(10, '23:55', '03:00'));
    assert.equal(await payroll.figures(), '180,0,0,180,36.00');
    assert.equal(await payroll.figures('2024-W11'), undefined);
  },
  async 'pays overtime at the rate of the day on which it falls'() {
    const payroll = await bakery(
      'rate ann 2024-03-07 99',
      'rate ann 2024-03-05 18.5',
      'rate ann 2024-03-07 30',
    );
    await payroll.does('rule weekly-limit 120', 'rule overtime-percent 200');
    await payroll.imports(...[7, 6, 4].map((day) => shift(day, '09:00', '10:00')));
    assert.equal(await payroll.figures(), '120,60,0,0,90.50');
  },
  async 'rounds pay once a week, exactly and half up'() {
    const payroll = await bakery('rate ann 2024-01-01 10.03', 'rate ann 2024-03-11 8.29');
    await payroll.imports(
      ...[4, 5, 6].map((day) => shift(day, '09:00', '09:30')),
      shift(11, '09:00', '09:30'),
    );
    assert.equal(await payroll.figures(), '90,0,0,0,15.05');
    assert.equal(await payroll.figures('2024-W11'), '30,0,0,0,4.15');
  },
  async 'reports as CSV and as JSON, summing the rounded pay'() {
    const payroll = await bakery('hire idle Idle', 'rate ann 2024-01-01 10.01');
    const name = 'O\'Neil, "Zoë"';
    await payroll.prints(['hire', 'a9', name]);
    await payroll.does('rate a9 2024-01-01 10.01');
    await payroll.imports(shift(4, '09:00', '09:30'), shift(4, '22:00', '22:30', 'a9'));
    assert.deepEqual((await payroll.prints(['report', WEEK])).split('\n'), [
      HEADER,
      'a9,"O\'Neil, ""Zoë""",30,0,0,30,5.01',
      'ann,Ann,30,0,0,0,5.01',
      'TOTAL,,60,0,0,30,10.02',
    ]);
    const same = { regular: 30, overtime: 0, holiday: 0, pay: '5.01' };
    assert.deepEqual(JSON.parse(await payroll.prints(['report', WEEK, '--json'])), {
      week: WEEK,
      status: 'open',
      total: '10.02',
      employees: [
        { employee: 'a9', name, night: 30, ...same },
        { employee: 'ann', name: 'Ann', night: 0, ...same },
      ],
    });
  },
  async 'freezes a closed week until it is reopened'() {
    const payroll = await bakery();
    await payroll.imports(shift(4, '09:00', '10:10'));
    await payroll.does(`close ${WEEK}`, 'rate ann 2024-03-01 24', 'holiday 2024-03-04', 'rule round 30');
    assert.deepEqual([await payroll.status(), await payroll.figures()], ['closed', '70,0,0,0,14.00']);
    await payroll.does(`reopen ${WEEK}`);
    assert.deepEqual([await payroll.status(), await payroll.figures()], ['open', '0,0,60,0,48.00']);
    await payroll.does(`close ${WEEK}`, 'rule holiday-percent 100');
    assert.equal(await payroll.prints(['pay', WEEK]), '48.00');
  },
  async 'takes no new shift into a closed or paid week'() {
    const payroll = await bakery();
    const [known, next] = [shift(4, '09:00', '10:00'), shift(11, '09:00', '10:00')];
    await payroll.imports(known);
    for (const step of ['close', 'pay']) {
      await payroll.does(`${step} ${WEEK}`);
      assert.deepEqual(
        badLines(await payroll.refuses(['import', clockFile([known, next, shift(10, '23:00', '01:00')])])),
        [4],
      );
    }
    assert.equal(await payroll.imports(known, next), 'imported 1, skipped 1');
  },
  async 'closes, reopens and pays weeks only in turn'() {
    const payroll = await bakery();
    await payroll.imports(shift(4, '09:00', '10:00'), shift(18, '09:00', '10:00'));
    await payroll.refusesAll('close 2024-W12', 'close 2025-W01', `pay ${WEEK}`, `reopen ${WEEK}`);
    await payroll.does(`close ${WEEK}`, 'close 2024-W12');
    await payroll.refusesAll(`close ${WEEK}`, `reopen ${WEEK}`);
    await payroll.does('pay 2024-W12');
    await payroll.refusesAll('pay 2024-W12', 'reopen 2024-W12', 'close 2024-W12', `reopen ${WEEK}`);
    assert.deepEqual(
      [await payroll.status(), await payroll.status('2024-W11'), await payroll.status('2024-W12')],
      ['closed', 'open', 'paid'],
    );
  },
  async 'sums the paid weeks of an ISO year, highest pay first'() {
    const payroll = await bakery(
      'hire zed Zed',
      'rate zed 2020-01-01 100',
      'hire al Al',
      'rate al 2020-01-01 24',
    );
    const hours = [
      'ann 2021-01-03',
      'ann 2024-12-30',
      'zed 2024-12-31',
      'ann 2025-01-06',
      'al 2025-01-07',
      'al 2025-01-13',
    ];
    await payroll.imports(...hours.map((each) => each.replace(/ (.*)/, ',$1 09:00,$1 10:00')));
    for (const week of ['2020-W53', '2025-W01', '2025-W02'])
      await payroll.does(`close ${week}`, `pay ${week}`);
    await payroll.does('close 2025-W03', 'rate zed 2020-01-01 1');
    const header = 'employee,name,weeks,pay';
    assert.equal(
      await payroll.prints(['year', '2025']),
      `${header}\nzed,Zed,1,100.00\nal,Al,1,24.00\nann,Ann,2,24.00`,
    );
    assert.equal(await payroll.prints(['year', '2020']), `${header}\nann,Ann,1,12.00`);
    assert.equal(await payroll.prints(['year', '2024']), header);
  },
};
