export { readAttachment } from './read-attachment.ts';
export { isPictureName, readPicture } from './read-picture.ts';
