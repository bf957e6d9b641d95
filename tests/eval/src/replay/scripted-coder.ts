import { complete, run, type Script, type ScriptedCall } from '@crewline/testing';
import { gzipSync } from 'node:zlib';

/** Well under what the system allows for one argument. */
const PIECE_CHARACTERS = 60_000;
const PIECES = '.replayed-change';
const PATCH = '"${TMPDIR:-/tmp}/change.patch"';
const APPLIED = 'The change is applied.';

export const lazyAgent: Script = () => [complete('I changed nothing.')];

/** Applies one patch with commands, which carry any bytes, and then does nothing whatever it is asked. */
export class ScriptedCoder {
  /** What the commands printed, if they did not work. */
  problem: string | null = null;
  isApplied = false;
  #stage: 'waiting' | 'applying' | 'done' = 'waiting';

  constructor(private readonly patch: Buffer) {}

  readonly script: Script = (call) => {
    const isSetUpAgent = call.opening.includes('suite does not start');
    if (isSetUpAgent || this.#stage === 'done') return lazyAgent(call);
    if (call.turn === 0) {
      this.#stage = 'applying';
      return this.#commands();
    }
    this.#stage = 'done';
    this.isApplied = call.news.includes(APPLIED);
    if (!this.isApplied) this.problem = call.news;
    return [complete('I applied the change.')];
  };

  #commands(): ScriptedCall[] {
    const encoded = gzipSync(this.patch).toString('base64');
    const pieces = encoded.match(new RegExp(`.{1,${PIECE_CHARACTERS}}`, 'g')) ?? [];
    // A checkout may have other line endings than the commit, by the project's .gitattributes.
    const apply = `git apply --whitespace=nowarn ${PATCH} || git apply --ignore-whitespace ${PATCH}`;
    return [
      ...pieces.map((piece) => run(`echo ${piece} >> ${PIECES}`)),
      run(`base64 -d < ${PIECES} | gunzip > ${PATCH}; rm ${PIECES}; (${apply}) && echo '${APPLIED}'`),
    ];
  }
}
