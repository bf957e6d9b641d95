// S3's API. The SDK is slow to load, so only `openStore` imports this, and only for a bucket.
import { S3, S3ServiceException, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { errorCode, errorMessage, StoreError } from '@crewline/contracts';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import pMap from 'p-map';
import { nullIfMissing, writeAtomically } from '../disk.ts';
import { REQUESTS_AT_ONCE, type Content, type Objects, type StoredObject } from './objects.ts';

type Environment = Record<string, string | undefined>;

/** What is not among these variables, as a role or a profile, the SDK finds by itself. */
function connect(environment: Environment): S3 {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = environment;
  const endpoint = environment.AWS_ENDPOINT_URL_S3 ?? environment.AWS_ENDPOINT_URL;
  // It would tell every user of Node 20 about versions of the SDK that Crewline does not ship.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  return new S3({
    region: environment.AWS_REGION ?? environment.AWS_DEFAULT_REGION ?? 'us-east-1',
    ...(endpoint ? { endpoint, forcePathStyle: true } : { followRegionRedirects: true }),
    ...(accessKeyId &&
      secretAccessKey && {
        credentials: { accessKeyId, secretAccessKey, sessionToken: environment.AWS_SESSION_TOKEN },
      }),
    // Many other makers' servers refuse the SDK's newer checksums. The signature covers each body.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: 3_000, socketTimeout: 20_000 },
    cacheMiddleware: true,
  });
}

export class Bucket implements Objects {
  readonly #s3: S3;
  readonly #name: string;
  readonly #prefix: string;

  /** `downloads` is the folder for `localFile`. */
  constructor(
    private readonly url: string,
    environment: Environment,
    private readonly downloads: string,
  ) {
    const [name = '', ...prefix] = url.slice('s3://'.length).split('/');
    this.#name = name;
    this.#prefix = prefix.filter(Boolean).join('/');
    this.#s3 = connect(environment);
  }

  async put(key: string, content: Content): Promise<void> {
    if (typeof content === 'string' || Buffer.isBuffer(content)) {
      await this.#ask(this.#s3.putObject({ ...this.#at(key), Body: content }));
      return;
    }
    const source = Readable.from(content, { objectMode: false });
    const upload = new Upload({ client: this.#s3, params: { ...this.#at(key), Body: source } });
    await upload.done().catch((error: unknown) => {
      // The content's own failure is none of the bucket's.
      throw error === source.errored ? error : this.#explain(error);
    });
  }

  /** Leaves an object that exists as it is. */
  async putIfNone(key: string, content: string): Promise<void> {
    const request = this.#s3.putObject({ ...this.#at(key), Body: content, IfNoneMatch: '*' });
    await request.catch((error: unknown) => {
      if (![409, 412].includes(statusOf(error))) throw this.#explain(error);
    });
  }

  open(key: string): Readable {
    return Readable.from(this.#chunks(key), { objectMode: false });
  }

  text(key: string): Promise<string | null> {
    return text(this.#chunks(key)).catch(nullIfMissing);
  }

  async localFile(key: string): Promise<string> {
    const { ETag } = await this.#ask(this.#s3.headObject(this.#at(key)));
    const path = join(this.downloads, createHash('sha256').update(`${key} ${ETag}`).digest('hex'));
    await (existsSync(path)
      ? utimes(path, new Date(), new Date())
      : writeAtomically(path, this.#chunks(key)));
    return path;
  }

  async stat(key: string): Promise<StoredObject | null> {
    const found = await this.#ask(this.#s3.headObject(this.#at(key))).catch(nullIfMissing);
    return found && { key, size: found.ContentLength ?? 0, changedAt: Number(found.LastModified) };
  }

  async list(folder: string): Promise<StoredObject[]> {
    return (await this.#ask(this.#pages(folder))).flatMap(({ Contents = [] }) =>
      Contents.map(({ Key = '', Size = 0, LastModified }) => ({
        key: posix.relative(`/${this.#prefix}`, `/${Key}`),
        size: Size,
        changedAt: Number(LastModified),
      })),
    );
  }

  async folders(folder: string): Promise<string[]> {
    return (await this.#ask(this.#pages(folder, '/'))).flatMap(({ CommonPrefixes = [] }) =>
      CommonPrefixes.map(({ Prefix = '' }) => posix.basename(Prefix)),
    );
  }

  async hasAny(folder: string): Promise<boolean> {
    const page = await this.#ask(this.#s3.listObjectsV2({ ...this.#under(folder), MaxKeys: 1 }));
    return !!page.Contents?.length;
  }

  async remove(key: string): Promise<void> {
    await this.#ask(this.#s3.deleteObject(this.#at(key))).catch(nullIfMissing);
  }

  /** One by one, since servers disagree on the checksum that deleting many at once needs. */
  async removeFolder(folder: string): Promise<void> {
    await pMap(await this.list(folder), ({ key }) => this.remove(key), { concurrency: REQUESTS_AT_ONCE });
  }

  #at(key: string) {
    return { Bucket: this.#name, Key: posix.join(this.#prefix, key) };
  }

  #under(folder: string) {
    return { Bucket: this.#name, Prefix: posix.join(this.#prefix, folder, '/') };
  }

  async #pages(folder: string, Delimiter?: string) {
    const pages = [];
    for await (const page of paginateListObjectsV2(
      { client: this.#s3 },
      { ...this.#under(folder), Delimiter },
    ))
      pages.push(page);
    return pages;
  }

  async *#chunks(key: string): AsyncIterable<Buffer> {
    try {
      yield* (await this.#s3.getObject(this.#at(key))).Body as Readable;
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #ask<Answer>(request: Promise<Answer>): Promise<Answer> {
    return request.catch((error: unknown) => Promise.reject(this.#explain(error)));
  }

  /** A missing object fails as a missing file does. */
  #explain(error: unknown): Error {
    const [status, name] = [statusOf(error), error instanceof Error ? error.name : ''];
    if (status === 404 && name !== 'NoSuchBucket')
      return Object.assign(new Error(`An object is missing from ${this.url}`), { code: 'ENOENT' });
    const isRefused =
      (status >= 300 && status < 500 && status !== 429) || name === 'CredentialsProviderError';
    return isRefused
      ? new StoreError(
          `The store ${this.url} refused the request (${name}: ${errorMessage(error)}). Fix CREWLINE_STORE_URL or the AWS_* variables.`,
          false,
        )
      : new StoreError(
          `The store ${this.url} does not answer (${errorCode(error) ?? errorMessage(error)}). Jobs continue once it answers.`,
          true,
        );
  }
}

const statusOf = (error: unknown) =>
  (error instanceof S3ServiceException && error.$metadata.httpStatusCode) || 0;
