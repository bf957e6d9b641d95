import { c } from './c.ts';
import type { Ecosystem } from './ecosystem.ts';
import { go } from './go/go.ts';
import { jvm } from './jvm.ts';
import { node } from './node/node.ts';
import { python } from './python.ts';
import { rust } from './rust/rust.ts';
import { web } from './web.ts';

export const ecosystems: Ecosystem[] = [node, python, go, rust, jvm, c, web];
