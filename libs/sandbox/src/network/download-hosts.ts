import { readFile } from 'node:fs/promises';
import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { connect, rootCertificates } from 'node:tls';
import { isIP } from 'node:net';
import type { Registry } from '../machine/registries.ts';
import type { Environment } from '../types.ts';
import { destinationOf, machineProxy, openConnection } from './outbound.ts';

/** A page that every index has, and the place on it that says where files are downloaded from. */
const SAMPLES = {
  npm: { page: 'npm/latest', link: /"tarball"\s*:\s*"([^"]+)"/ },
  pip: { page: 'pip/', link: /href="([^"]+\.(?:whl|tar\.gz))[#"]/ },
  cargo: { page: 'config.json', link: /"dl"\s*:\s*"([^"{]+)/ },
};

/** A Maven repository names no other host, but may redirect to one. Gradle's has one for libraries and one for plugins. */
const MAVEN_FILES = [
  'junit/junit/4.13.2/junit-4.13.2.pom',
  'com/gradle/publish/plugin-publish-plugin/1.2.1/plugin-publish-plugin-1.2.1.jar',
];

const MAX_REDIRECTS = 4;
const TIMEOUT_MS = 20_000;

/** The addresses that the index sends its manager to. Rejects if the index cannot be reached. */
export async function downloadAddresses(
  registry: Registry,
  index: string,
  environment: Environment,
): Promise<URL[]> {
  if (registry.manager === 'go') return [];
  const authorityFiles = [
    registry.certificateFile,
    environment.SSL_CERT_FILE,
    environment.NODE_EXTRA_CA_CERTS,
  ];
  const extraAuthorities = await Promise.all(
    authorityFiles.flatMap((file) => (file ? readFile(file, 'utf8').catch(() => '') : [])),
  );
  const authorities = [...rootCertificates, ...extraAuthorities];
  const visited: URL[] = [];

  async function visit(url: URL, redirectsLeft = MAX_REDIRECTS): Promise<[IncomingMessage, URL]> {
    visited.push(url);
    const response = await request(url, authorities, environment);
    const { location } = response.headers;
    if (!location || redirectsLeft === 0) return [response, url];
    response.destroy();
    return visit(new URL(location, url), redirectsLeft - 1);
  }

  const base = index.replace(/\/?$/, '/');
  if (registry.manager === 'maven') {
    for (const path of MAVEN_FILES) (await visit(new URL(path, base)))[0].destroy();
    return visited;
  }

  const sample = SAMPLES[registry.manager];
  const [page, pageUrl] = await visit(new URL(sample.page, base));
  const body = await text(page);
  if (page.statusCode === 429 || Number(page.statusCode) >= 500)
    throw new Error(`${index} is not answering.`);
  const link = sample.link.exec(body)?.[1];
  if (link) {
    // Some mirrors name their own address and then redirect to a store.
    await visit(new URL(link, pageUrl)).then(
      ([file]) => file.destroy(),
      () => {},
    );
  }
  return visited;
}

async function request(url: URL, ca: string[], environment: Environment): Promise<IncomingMessage> {
  const { host, port } = destinationOf(url);
  const socket = await openConnection({ host, port }, machineProxy(host, environment));
  const createConnection = () =>
    url.protocol === 'https:' ? connect({ socket, ca, host, servername: isIP(host) ? '' : host }) : socket;
  return new Promise((resolve, reject) => {
    const headers = { host: url.host, 'user-agent': 'crewline' };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    get({ createConnection, path: url.pathname + url.search, headers, signal }, resolve).on('error', reject);
  });
}
