interface Dependent {
  number: number;
  dependsOn: number[];
}

export interface PlacedTask<Task> {
  task: Task;
  row: number;
  lane: number;
  /** What it waits for directly: a dependency that another one implies is left out. */
  after: PlacedTask<Task>[];
}

/** One row a task, below all that it waits for. A task keeps its lane until its last dependant's row. */
export function layOutTasks<Task extends Dependent>(tasks: Task[]): PlacedTask<Task>[] {
  const byNumber = new Map(tasks.map((task) => [task.number, task]));
  const placed = new Map<number, PlacedTask<Task>>();
  const ancestors = new Map<number, Set<number>>();

  function place(task: Task | undefined): void {
    if (!task || ancestors.has(task.number)) return;
    const implied = new Set<number>();
    ancestors.set(task.number, implied);
    for (const number of task.dependsOn) {
      place(byNumber.get(number));
      for (const ancestor of ancestors.get(number) ?? []) implied.add(ancestor);
    }
    const after = task.dependsOn.flatMap((number) => (implied.has(number) ? [] : (placed.get(number) ?? [])));
    for (const number of task.dependsOn) implied.add(number);
    placed.set(task.number, { task, row: placed.size, lane: 0, after });
  }
  tasks.forEach(place);

  const nodes = [...placed.values()];
  const takenUntil: number[] = [];
  for (const node of nodes) {
    const free = takenUntil.findIndex((row) => row <= node.row);
    node.lane = free < 0 ? takenUntil.length : free;
    takenUntil[node.lane] = (nodes.findLast(({ after }) => after.includes(node)) ?? node).row;
  }
  return nodes;
}
