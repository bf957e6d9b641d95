import { errorMessage, oneLine, type McpTool, type ToolResult } from '@crewline/contracts';
import type { Environment, McpServerConfig } from '@crewline/settings';
import { addressOf, withoutSecrets } from './address.ts';
import { Connection, OpeningRefused, SessionExpired, untilAborted } from './connection.ts';
import { loadSdk } from './sdk.ts';
import { capped, offersOf, resultOf, type Offer } from './translate.ts';

/** The operator's MCP servers. Each is started or dialled when first needed, and shared by all jobs. */
export class McpServers {
  readonly #config: Map<string, McpServerConfig>;
  readonly #current = new Map<string, Connection>();
  /** Also those that were replaced and are finishing their calls. */
  readonly #open = new Set<Connection>();
  #isClosed = false;

  constructor(
    config: Record<string, McpServerConfig>,
    private readonly environment: Environment,
    private readonly warn: (line: string) => void,
  ) {
    this.#config = new Map(Object.entries(config));
  }

  /** Rejects with a one-line error if the server cannot be reached. */
  async list(server: string): Promise<McpTool[]> {
    try {
      return await this.#use(server, async (offers) => offers.map(({ tool }) => tool));
    } catch (error) {
      throw new Error(this.#report(server, 'cannot be reached', error));
    }
  }

  /** Whatever the server does is a result. It rejects only when the signal fires, with the signal's reason. */
  async call(tool: McpTool, args: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    signal.throwIfAborted();
    let wasSent = false;
    const work = this.#use(tool.server, async (offers, connection) => {
      const offer = offers.find((candidate) => candidate.tool.name === tool.name);
      if (!offer) return { ok: false, content: `Not run: the server no longer has ${tool.name}.` };
      // Nobody was asked, because it was listed as a query.
      if (tool.impact.kind === 'query' && offer.tool.impact.kind !== 'query')
        return { ok: false, content: `Not run: ${tool.name} is no longer read-only. Go on without it.` };
      wasSent = true;
      return resultOf(await connection.call(offer.listed, args, signal));
    });
    try {
      const { ok, content } = await untilAborted(work, signal);
      return capped({ ok, content: ok ? content : this.#hide(tool.server, content) });
    } catch (error) {
      signal.throwIfAborted();
      const problem = this.#report(tool.server, wasSent ? 'failed' : 'cannot be reached', error);
      const advice =
        wasSent && tool.impact.kind === 'command'
          ? 'The call may have taken effect; check before you repeat it.'
          : 'Try once more, or go on without it.';
      return { ok: false, content: `${problem} ${advice}` };
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  async #use<Result>(
    server: string,
    work: (offers: Offer[], connection: Connection) => Promise<Result>,
  ): Promise<Result> {
    const config = this.#config.get(server);
    if (!config) throw new Error('it is not under mcpServers in crewline.yaml');
    const attempt = async () => {
      const connection = await this.#connect(server, config);
      return work(offersOf(server, await connection.tools(), config.trusted), connection);
    };
    const againAfter = (kind: typeof SessionExpired | typeof OpeningRefused) => (error: unknown) => {
      if (error instanceof kind) return attempt();
      throw error;
    };
    // In this order, since a server that lost its sessions may have restarted on a newer revision.
    return attempt().catch(againAfter(SessionExpired)).catch(againAfter(OpeningRefused));
  }

  async #connect(server: string, config: McpServerConfig): Promise<Connection> {
    const sdk = await loadSdk();
    if (this.#isClosed) throw new Error('the executor is stopping');
    const current = this.#current.get(server);
    if (current?.isUsable) return current;
    const address = addressOf(config, this.environment);
    const opening = current?.nextOpening ?? 'initialize';
    const connection = new Connection(sdk, address, opening, config.timeoutSeconds, () =>
      this.#open.delete(connection),
    );
    this.#current.set(server, connection);
    this.#open.add(connection);
    return connection;
  }

  #report(server: string, what: string, error: unknown): string {
    const why = oneLine(this.#hide(server, errorMessage(error)), 500).replace(/\.$/, '');
    const line = `The MCP server ${server} ${what}: ${why}.`;
    this.warn(line);
    return line;
  }

  #hide(server: string, text: string): string {
    const config = this.#config.get(server);
    return config ? withoutSecrets(text, config, this.environment) : text;
  }
}
