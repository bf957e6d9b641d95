import * as z from 'zod';

/** A history holds only this reference. The bytes are stored once, under the id. */
export const pictureSchema = z.object({
  id: z.string(),
  name: z.string(),
  mediaType: z.enum(['image/png', 'image/jpeg']),
  width: z.number(),
  height: z.number(),
});
export type Picture = z.infer<typeof pictureSchema>;

export interface PictureFile {
  picture: Picture;
  base64: string;
}

/** Anthropic's rule, which is near other providers'. */
export const pictureTokens = ({ width, height }: Picture) => Math.ceil((width * height) / 750);
