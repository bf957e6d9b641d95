import { assign, complete, crew, HELLO, run, TestStack, write } from '@crewline/testing';
import { afterAll, describe, expect, test } from 'vitest';

const config = `
agents:
  analyst: { prompt: You analyse., model: analyst }
  lead: { prompt: You lead., model: lead }
  maker: { prompt: You make., model: maker, tools: [write_file] }
pipelines:
  renamed:
    phases:
      - { agent: analyst, role: lists-requirements }
      - { agent: lead, role: plans, report: plan.md }
  alone:
    phases: [{ agent: maker, role: builds }]
  scaffolded:
    phases: [{ agent: maker }, { agent: planner }]
`;
const stack = await TestStack.start({ config });
afterAll(() => stack.stop());

describe.concurrent('a phase', () => {
  test('lists requirements, and plans, under any name', async () => {
    const lead = [[assign(1, { requirements: ['FR-1'], check: HELLO })]];
    const job = await stack.build(crew({ analyst: ['FR-1: It prints hello.\nFR-2: It is kind.'], lead }), {
      pipeline: 'renamed',
    });

    expect(job.verification.requirements.map(({ id, status }) => `${id} ${status}`)).toEqual([
      'FR-1 checked',
      'FR-2 unchecked',
    ]);
    expect(stack.model.callsFor(job.idea, 'analyst')[0].opening).toContain('FR-1, FR-2');
    expect(stack.model.callsFor(job.idea, 'lead')[1].news).toContain('No task lists FR-2');
    expect(stack.model.callsFor(job.idea, 'coder')[0].opening).toContain('It is kind.');
    expect(await stack.text(job, 'reports/plan.md')).toContain('Task 1');
  });

  test("that builds gets the user's check back, under any name", async () => {
    const maker = [
      [write('a.txt', 'wrong'), complete()],
      [write('a.txt', 'right'), complete()],
    ];
    const job = await stack.build(crew({ maker }), { pipeline: 'alone', check: 'grep right a.txt' });
    expect(job).toMatchObject({ verification: { status: 'passed' }, tasks: [{ check: 'grep right a.txt' }] });
  });

  test("that writes files before the planner takes none of the planner's numbers", async () => {
    const job = await stack.build(
      crew({
        maker: [[write('scaffold.txt', 'scaffold\n'), complete()]],
        planner: [[assign(1), assign(2, { depends_on: [1] })]],
        task1: [[run('cp scaffold.txt first.txt'), complete()]],
        task2: [[run('cp first.txt second.txt'), complete()]],
      }),
      { pipeline: 'scaffolded', check: 'grep scaffold second.txt' },
    );
    expect(job.tasks.map(({ number, status }) => `${number} ${status}`)).toEqual([
      '901 succeeded',
      '1 succeeded',
      '2 succeeded',
    ]);
    expect(await stack.text(job, 'code/second.txt')).toBe('scaffold\n');
  });
});

test('a task does not depend on an older one whose number the planner has used again', async () => {
  const planner = [
    [assign(1, { requirements: ['FR-1'], check: HELLO })],
    [assign(1), assign(2, { depends_on: [1] })],
  ];
  const job = await stack.build(crew({ planner }));
  expect(job.tasks.map(({ number }) => number)).toEqual([1]);
  expect(stack.model.callsFor(job.idea, 'planner')[2].news).toContain(
    'Task 2 depends on 1, which was not assigned',
  );
});
