import { spawnWithLifeline } from '@crewline/programs';
import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fetchCondaPackage } from './conda-package.ts';
import { freePort } from './free-port.ts';
import { Started, temporaryFolder } from './processes.ts';

const [USER, PASSWORD] = ['tests', 'only-for-the-tests'];

/** MinIO as a child process on loopback, with one bucket. It ends with this process at the latest. */
export class TestBucket {
  readonly #folder = temporaryFolder();
  #server: Started | undefined;

  private constructor(
    private readonly path: string,
    private readonly port: number,
  ) {}

  static async start(): Promise<TestBucket> {
    const bin = await fetchCondaPackage('minio-server', '2025');
    const bucket = new TestBucket(join(bin, 'minio'), await freePort());
    mkdirSync(join(bucket.#folder, 'data/crewline'), { recursive: true });
    await bucket.launch();
    return bucket;
  }

  /** The settings for a store under this prefix. */
  env(prefix = 'fleet') {
    return {
      CREWLINE_STORE_URL: `s3://crewline/${prefix}`,
      AWS_ENDPOINT_URL: `http://127.0.0.1:${this.port}`,
      AWS_ACCESS_KEY_ID: USER,
      AWS_SECRET_ACCESS_KEY: PASSWORD,
    };
  }

  get pid(): number | undefined {
    return this.#server?.child.pid;
  }

  async launch(): Promise<void> {
    const env = {
      HOME: this.#folder,
      MINIO_ROOT_USER: USER,
      MINIO_ROOT_PASSWORD: PASSWORD,
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
    };
    const args = ['server', '--quiet', '--address', `127.0.0.1:${this.port}`, join(this.#folder, 'data')];
    this.#server = new Started(spawnWithLifeline({ path: this.path, env }, args));
    await this.#server.healthy(`http://127.0.0.1:${this.port}/minio/health/cluster`);
  }

  async kill(): Promise<void> {
    await this.#server?.stop('SIGKILL');
  }

  async stop(): Promise<void> {
    await this.kill();
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
