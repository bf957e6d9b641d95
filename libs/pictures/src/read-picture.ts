import { describeSize, errorMessage, limits, oneLine, type PictureFile } from '@crewline/contracts';
import { createHash } from 'node:crypto';

/** Providers scale a larger picture down to about this. */
const LONGEST_SIDE = 1_568;
/** Some providers refuse a smaller one. */
const SHORTEST_SIDE = 32;
/** A screenshot stays sharp as PNG. A photograph would be too large. */
const LARGEST_PNG_BYTES = 400 * 1024;

export const isPictureName = (name: string) => /\.(png|jpe?g|gif|webp|avif|tiff?)$/i.test(name);

/**
 * Upright, scaled down, without its metadata, and in a format that every provider takes. A text instead says what
 * is wrong, and completes a sentence that begins with the name.
 */
export async function readPicture(name: string, bytes: Uint8Array): Promise<PictureFile | string> {
  if (bytes.length > limits.pictureBytes)
    return `is larger than the limit of ${describeSize(limits.pictureBytes)}`;
  const { default: sharp } = await import('sharp');
  // The other loaders, such as that for SVG, can be made to read further files.
  sharp.block({ operation: ['VipsForeignLoad'] });
  sharp.unblock({
    operation: ['Png', 'Jpeg', 'Nsgif', 'Webp', 'Heif', 'Tiff'].map((kind) => `VipsForeignLoad${kind}Buffer`),
  });
  try {
    const scaled = sharp(bytes, {
      autoOrient: true,
      limitInputPixels: limits.picturePixels,
      failOn: 'truncated',
    })
      .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: 'inside', withoutEnlargement: true })
      .flatten({ background: 'white' });
    let png = await scaled.png().toBuffer({ resolveWithObject: true });
    const [right = 0, bottom = 0] = [png.info.width, png.info.height].map((side) =>
      Math.max(0, SHORTEST_SIDE - side),
    );
    if (right + bottom > 0)
      png = await sharp(png.data)
        .extend({ right, bottom, background: 'white' })
        .toBuffer({ resolveWithObject: true });
    const isPng = png.data.length <= LARGEST_PNG_BYTES;
    const data = isPng ? png.data : await sharp(png.data).jpeg({ quality: 80 }).toBuffer();
    const id = createHash('sha256').update(data).digest('hex').slice(0, 32);
    const { width, height } = png.info;
    const mediaType = isPng ? 'image/png' : 'image/jpeg';
    return { picture: { id, name, mediaType, width, height }, base64: data.toString('base64') };
  } catch (error) {
    return `cannot be read as a PNG, JPEG, GIF, WebP, AVIF or TIFF picture (${oneLine(errorMessage(error), 100)})`;
  }
}
