import { GatewayError, GatewayUnreachable, type CrewlineClient } from '@crewline/client';
import { loadSettings } from '@crewline/settings';
import { connectForJob } from '../commands/choose-model.ts';
import type { Connection } from '../stack/connect.ts';

/** The way to a gateway: made at the first tool call, and made again after it has failed. */
export class GatewayLink implements AsyncDisposable {
  #connecting: Promise<Connection> | undefined;
  #held: Connection | undefined;

  constructor(
    private readonly local: boolean | undefined,
    private readonly signal: AbortSignal,
  ) {}

  async use<Result>(work: (client: CrewlineClient) => Promise<Result>): Promise<Result> {
    const connecting = (this.#connecting ??= this.#connect());
    const forget = () => {
      if (this.#connecting === connecting) this.#connecting = undefined;
    };
    connecting.catch(forget);
    const { client } = await connecting;
    try {
      return await work(client);
    } catch (error) {
      const isLockedOut = error instanceof GatewayError && error.problem.status === 401;
      if (isLockedOut || error instanceof GatewayUnreachable) forget();
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#held?.[Symbol.asyncDispose]();
  }

  async #connect(): Promise<Connection> {
    // Settings are read each time, so that a fixed .env needs no restart of the editor.
    const connection = await connectForJob(loadSettings(), { local: this.local, yes: true }, this.signal);
    // The old connection is closed only now, because a stack of our own stops when it has none.
    await this.#held?.[Symbol.asyncDispose]();
    return (this.#held = connection);
  }
}
