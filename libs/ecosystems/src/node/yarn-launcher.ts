/**
 * Stands in for Yarn 1, which downloads from the addresses in yarn.lock whatever registry is set, and writes that
 * registry's address back. Here it reads a lock file that names the machine's registry, while the file on disk
 * never does. The public registries' addresses are taken from Yarn's own source.
 */
export const YARN_LAUNCHER = String.raw`#!/usr/bin/env node
const fs = require('fs');
const path = require('path');
const yarn = path.join(__dirname, '../yarn/node_modules/yarn');
const source = fs.readFileSync(path.join(yarn, 'lib/cli.js'), 'utf8');
const registries = ['YARN_REGISTRY', 'DEFAULT_REGISTRY'].map(
  (name) => (new RegExp(name + " = '(https:[^']+?)/?'").exec(source) || [])[1],
);
const mirror = (process.env.npm_config_registry || '').replace(/\/$/, '');

// The other managers only warn when some dependency names another Node, and wait longer on a busy machine.
process.env.YARN_IGNORE_ENGINES = 'true';
process.env.YARN_NETWORK_TIMEOUT = '120000';

if (mirror && registries[0]) {
  process.env.YARN_REGISTRY = mirror;
  const originals = new Map();
  const isLock = (file) => typeof file === 'string' && path.basename(file) === 'yarn.lock';
  const mapAddresses = (lock, change) => lock.replace(/(?<=^ +resolved "?)http[^"\s]+/gm, change);
  const toMirror = (address) => {
    const registry = registries.find((one) => address.startsWith(one + '/'));
    const changed = registry ? mirror + address.slice(registry.length) : address;
    originals.set(changed, address);
    return changed;
  };
  const fromMirror = (address) =>
    originals.get(address) ||
    (address.startsWith(mirror + '/') ? registries[0] + address.slice(mirror.length) : address);

  const { readFile, writeFile } = fs;
  fs.readFile = (file, ...rest) => {
    if (!isLock(file)) return readFile(file, ...rest);
    const done = rest.pop();
    readFile(file, ...rest, (error, data) =>
      done(error, typeof data === 'string' ? mapAddresses(data, toMirror) : data),
    );
  };
  fs.writeFile = (file, data, ...rest) =>
    writeFile(file, isLock(file) ? mapAddresses(String(data), fromMirror) : data, ...rest);
}
require(path.join(yarn, 'bin/yarn.js'));
`;
