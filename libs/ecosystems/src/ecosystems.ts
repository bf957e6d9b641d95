import { c } from './c/c.ts';
import type { Ecosystem } from './ecosystem.ts';
import { go } from './go/go.ts';
import { bash } from './hollow/bash.ts';
import { html } from './hollow/html.ts';
import { jvm } from './jvm/jvm.ts';
import { node } from './node/node.ts';
import { python } from './python/python.ts';
import { rust } from './rust/rust.ts';
import { web } from './web.ts';

export const ecosystems: Ecosystem[] = [node, python, go, rust, jvm, c, web, { languages: [html, bash] }];
