/** A finished part of a run. A child workflow's stages are named after it, as in `round-2/search`. */
export interface Stage {
  name: string;
  result: unknown;
  /** No change but a new target can undo this stage or an earlier one. */
  isFinal?: true;
}

/** What a workflow remembers of its finished stages, so that it repeats none after a pause or a change. */
export class Stages {
  constructor(public finished: Stage[] = []) {}

  async once<T>(name: string, work: () => Promise<T>, isFinal?: (result: T) => boolean): Promise<T> {
    const known = this.finished.find((stage) => stage.name === name);
    if (known) return known.result as T;
    const result = await work();
    this.setWithin(name, []);
    this.finished.push({ name, result, ...(isFinal?.(result) && { isFinal: true }) });
    return result;
  }

  within(name: string): Stage[] {
    return this.finished.filter((stage) => stage.name.startsWith(`${name}/`));
  }

  setWithin(name: string, stages: Stage[]): void {
    const replaced = this.within(name);
    this.finished = [...this.finished.filter((stage) => !replaced.includes(stage)), ...stages];
  }

  /** Forgets the stages that a change may have undone. */
  forget({ all }: { all: boolean }): void {
    this.finished = this.finished.slice(0, all ? 0 : this.finished.findLastIndex(({ isFinal }) => isFinal) + 1);
  }
}
