import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { errorMessage, SetupError } from '@crewline/contracts';
import { gguf } from '@huggingface/gguf';
import * as z from 'zod';
import type { Program } from './catalogue.ts';
import { downloadModel, type DownloadOptions, type HubModel } from './local-model-download.ts';
import { ensureProgram } from './programs.ts';

/** docs/local-model.md gives the reasons for this choice. */
const defaultLocalModel = 'unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M';

/** The window's cache takes memory too: 2.4 GB for the default model at this size. */
const MAX_CONTEXT_TOKENS = 16_384;

/** A model with fewer parameters is asked for plain replies, and for no documents. */
const SMALL_MODEL_PARAMETERS = 10e9;

export interface LocalModel {
  program: Program;
  /** The model's name in requests. */
  name: string;
  contextTokens: number;
  /** 'text' if the model's chat template has no place for tools, since llama-server would then drop them. */
  toolCalls: 'native' | 'text' | 'plain';
  pipeline: 'default' | 'quick';
  args(port: number): string[];
}

/** Gets llama-server and a model ready to start. `model` is a GGUF path or a Hugging Face `owner/repo[:quant]`. */
export async function prepareLocalModel(options: DownloadOptions & { model?: string }): Promise<LocalModel> {
  // In this order, a slip in the name or a missing server is reported before gigabytes are fetched.
  const source = await locate(options.model?.trim() || defaultLocalModel);
  const program = await ensureProgram('llama-server', options);
  if (process.arch === 'x64' && existsSync(resolve(program.path, '../../conda-meta'))) {
    options.onProgress(
      "conda-forge's llama-server makes little use of an x86 processor. If it is slow, put a build from https://github.com/ggml-org/llama.cpp/releases on PATH, or choose a Q8_0 model.",
    );
  }
  const file = typeof source === 'string' ? source : await downloadModel(source, options);

  const { trainedTokens, template, parameters } = await readHeader(file);
  const isSmall = parameters < SMALL_MODEL_PARAMETERS;
  const name = basename(file, '.gguf').replace(/[^\w.-]+/g, '-');
  const contextTokens = Math.min(trainedTokens, MAX_CONTEXT_TOKENS);
  return {
    // Earlier prompts may otherwise take 8 GB. Older builds ignore the variable, but would refuse the flag.
    program: { ...program, env: { ...program.env, LLAMA_ARG_CACHE_RAM: '2048' } },
    name,
    contextTokens,
    toolCalls: isSmall ? 'plain' : /\btools\b/.test(template) ? 'native' : 'text',
    pipeline: isSmall ? 'quick' : 'default',
    args: (port) =>
      [
        ['--model', file],
        ['--alias', name],
        ['--host', '127.0.0.1'],
        ['--port', String(port)],
        ['--ctx-size', String(contextTokens)],
        // More slots would share the window out among them.
        ['--parallel', '1'],
        ['--jinja'],
        // Reasoning would cost a laptop minutes on every turn.
        ['--chat-template-kwargs', '{"enable_thinking":false}'],
      ].flat(),
  };
}

/** A file's absolute path, or a model on the hub. */
async function locate(model: string): Promise<string | HubModel> {
  const path = resolve(model.replace(/^~(?=\/)/, homedir));
  const stats = await stat(path).catch(() => null);
  if (stats?.isFile()) return path;
  const [, repo, quant] = /^(\w[\w.-]{0,95}\/\w[\w.-]{0,95})(?::(\w[\w.-]{0,63}))?$/.exec(model) ?? [];
  if (repo && !/\.gguf$/i.test(model)) return { repo, quant };
  throw new SetupError(
    `The local model ${JSON.stringify(model.slice(0, 300))} is not a file. Set CREWLINE_LOCAL_MODEL to a .gguf file, or to a Hugging Face repository such as ${defaultLocalModel}.`,
  );
}

async function readHeader(file: string) {
  const { metadata, parameterCount } = await gguf(file, {
    allowLocalFile: true,
    computeParametersCount: true,
  }).catch((error: unknown) => {
    throw new SetupError(
      `${file} cannot be read as a GGUF model (${errorMessage(error)}). Download it again, or set CREWLINE_LOCAL_MODEL to another.`,
    );
  });
  const fields = new Map<string, unknown>(Object.entries(metadata));
  const trainedTokens = fields.get(`${metadata['general.architecture']}.context_length`);
  const template = fields.get('tokenizer.chat_template.tool_use') ?? fields.get('tokenizer.chat_template');
  return {
    trainedTokens: z.coerce.number().positive().catch(MAX_CONTEXT_TOKENS).parse(trainedTokens),
    // Only large models come in several files, and the first holds only a part of them.
    parameters: Number(fields.get('split.count')) > 1 || !parameterCount ? Infinity : parameterCount,
    template: z.string().catch('').parse(template),
  };
}
