import { clipOutput, describeCount } from '@crewline/contracts';
import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { plainText } from './plain-text.ts';

/** The folder under which the file tools show a job's kept output. */
export const OUTPUT_PATH = '.crewline-output';

const KEPT_HEAD_BYTES = 3 * 1024 ** 2;
const KEPT_TAIL_BYTES = 1024 ** 2;
const SHOWN_CHARACTERS = 6000;

/** Takes any amount of output in a fixed amount of memory. */
export class OutputCapture {
  readonly #head: Buffer[] = [];
  #ring: Buffer | undefined;
  #bytes = 0;

  constructor(private readonly headBytes = KEPT_HEAD_BYTES) {}

  /** Copies what it keeps, so the caller may use the chunk's memory again. */
  add(chunk: Uint8Array): void {
    let offset = Math.min(chunk.length, Math.max(0, this.headBytes - this.#bytes));
    if (offset > 0) this.#head.push(Buffer.from(chunk.subarray(0, offset)));
    while (offset < chunk.length) {
      const position = (this.#bytes + offset - this.headBytes) % KEPT_TAIL_BYTES;
      const piece = chunk.subarray(offset, offset + KEPT_TAIL_BYTES - position);
      (this.#ring ??= Buffer.allocUnsafe(KEPT_TAIL_BYTES)).set(piece, position);
      offset += piece.length;
    }
    this.#bytes += chunk.length;
  }

  /** What a model is shown. If that is not all, the rest is written to the folder. */
  async summary(outputFolder: string | undefined): Promise<string> {
    const { text, lostBytes } = this.kept();
    if (text.length <= SHOWN_CHARACTERS) return text;

    const name = `${randomBytes(4).toString('hex')}.log`;
    if (outputFolder) {
      await mkdir(outputFolder, { recursive: true });
      await writeFile(join(outputFolder, name), text);
    }
    return clipOutput(text, SHOWN_CHARACTERS, (characters, line) => {
      const amount =
        lostBytes > 0
          ? `Most of ${describeCount(this.#bytes)} bytes`
          : `${describeCount(characters)} characters`;
      const advice = outputFolder ? `. Read on with read_file("${OUTPUT_PATH}/${name}", offset=${line})` : '';
      return `${amount} left out${advice}`;
    });
  }

  kept(): { text: string; lostBytes: number } {
    const ring = this.#ring ?? Buffer.alloc(0);
    const ringBytes = Math.max(0, this.#bytes - this.headBytes);
    const lostBytes = Math.max(0, ringBytes - KEPT_TAIL_BYTES);
    const seam = lostBytes % KEPT_TAIL_BYTES;
    const rest =
      lostBytes > 0
        ? [
            Buffer.from(`\n[${describeCount(lostBytes)} bytes were not kept]\n`),
            ring.subarray(seam),
            ring.subarray(0, seam),
          ]
        : [ring.subarray(0, ringBytes)];
    return { text: plainText(Buffer.concat([...this.#head, ...rest]).toString()), lostBytes };
  }
}
