import { c } from './c/c.ts';
import type { Ecosystem } from './ecosystem.ts';
import { go } from './go.ts';
import { jvm } from './jvm/jvm.ts';
import { node } from './node.ts';
import { python } from './python/python.ts';
import { rust } from './rust.ts';
import { web } from './web.ts';

export const ecosystems: Ecosystem[] = [node, python, go, rust, jvm, c, web];
