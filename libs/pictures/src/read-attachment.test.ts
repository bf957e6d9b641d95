import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { readAttachment } from './read-attachment.ts';

const blank = (width, height) => sharp({ create: { width, height, channels: 4, background: '#f008' } });

test.for(['png', 'jpeg', 'gif', 'webp', 'tiff', 'avif'])(
  '%s is read by its content, whatever its name',
  async (format) => {
    const { picture } = await readAttachment('shot', await blank(40, 20).toFormat(format).toBuffer());
    expect(picture).toMatchObject({ name: 'shot', mediaType: 'image/png', width: 40, height: 32 });
  },
);

test('a photograph is turned upright, scaled down and freed of its metadata', async () => {
  const noise = sharp(randomBytes(2400 * 1200 * 3), { raw: { width: 2400, height: 1200, channels: 3 } });
  const bytes = await noise
    .withExif({ IFD0: { Artist: 'Private' } })
    .withMetadata({ orientation: 6 })
    .jpeg()
    .toBuffer();
  const { picture, base64 } = await readAttachment('photo.jpg', bytes);
  expect(picture).toMatchObject({ mediaType: 'image/jpeg', width: 784, height: 1568 });
  expect([bytes.includes('Private'), Buffer.from(base64, 'base64').includes('Private')]).toEqual([
    true,
    false,
  ]);
});

test.for([Buffer.from('Größe\n'), Buffer.from('\ufeffGröße\r\n'), Buffer.from('\ufeffGröße\r\n', 'utf16le')])(
  'a document reads the same however it was saved (%#)',
  async (bytes) => {
    expect(await readAttachment('a.md', bytes)).toEqual({ name: 'a.md', text: 'Größe\n' });
  },
);

test.for([
  ['a.txt', Buffer.from('Größe', 'latin1'), /UTF-8/],
  ['a.txt', Buffer.from(' \n'), /empty/],
  ['a.txt', Buffer.alloc(200_001, 'a'), /limit/],
  ['a.pdf', Buffer.from('%PDF-1.4'), /not plain text/],
  ['a.png', Buffer.from('<html>'), /holds text/],
  ['a.zip', Buffer.from('PK\x03\x04\0\0'), /cannot be read as/],
  ['a.png', (await blank(300, 300).png().toBuffer()).subarray(0, 200), /cannot be read as/],
])('%s is refused with the cause (%#)', async ([name, bytes, cause]) => {
  expect(await readAttachment(name, bytes)).toMatch(cause);
});
