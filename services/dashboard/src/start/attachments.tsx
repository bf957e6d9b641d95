import { describeSize, limits, type AttachmentRequest } from '@crewline/contracts';
import { Shared, useShared } from '../data/shared.ts';

/** A request holds 8 MB, and the gateway scales each picture down anyway. */
const PLAIN_BYTES = 500_000;
const LONGEST_SIDE = 2_000;

const lists = new Map<string, Shared<File[]>>();

/** They stay with their draft until the page is reloaded. */
export function useAttachments(draftName: string) {
  const list = lists.get(draftName) ?? new Shared<File[]>([]);
  lists.set(draftName, list);
  const files = useShared(list);
  return {
    files,
    add: (more: Iterable<File>) => (list.value = [...list.value, ...more]),
    remove: (...gone: File[]) => (list.value = list.value.filter((file) => !gone.includes(file))),
    read: () => (files.length > 0 ? Promise.all(files.map(requestFor)) : undefined),
  };
}

async function requestFor(file: File): Promise<AttachmentRequest> {
  if (file.size > limits.pictureBytes)
    throw new Error(`${file.name} is over the limit of ${describeSize(limits.pictureBytes)}.`);
  const { whyCredential } = await import('@crewline/secrets/credential-files');
  const reason = await whyCredential(file.name, async () => new Uint8Array(await file.arrayBuffer()));
  if (reason)
    throw new Error(`${file.name} was not sent: it is ${reason}. Remove it, or take the secret out of it.`);
  const content = file.size > PLAIN_BYTES && file.type.startsWith('image/') ? await scaled(file) : file;
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.addEventListener('loadend', resolve);
    reader.readAsDataURL(content);
  });
  if (typeof reader.result !== 'string') throw new Error(`${file.name} cannot be read. Attach it again.`);
  return { name: file.name, data: reader.result.replace(/^.*?(,|$)/, '') };
}

async function scaled(file: File): Promise<Blob> {
  const picture = await createImageBitmap(file).catch(() => null);
  if (!picture) return file;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = new OffscreenCanvas(Math.ceil(picture.width * scale), Math.ceil(picture.height * scale));
  canvas.getContext('2d')?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: 'image/webp', quality: 0.9 });
}

export function Attachments({ files, add, remove }: ReturnType<typeof useAttachments>) {
  return (
    <div class="row">
      <FileButton onPick={add}>Attach a picture or a document</FileButton>
      {files.map((file, index) => (
        <button
          key={index}
          type="button"
          class="chip"
          aria-label={`Remove ${file.name}`}
          onClick={() => remove(file)}
        >
          <span>{file.name}</span> ×
        </button>
      ))}
    </div>
  );
}

interface FileButtonProps {
  onPick: (files: File[]) => void;
  accept?: string;
  isFolder?: boolean;
  children: string;
}

export function FileButton({ onPick, accept, isFolder, children }: FileButtonProps) {
  return (
    <label class="chip">
      {children}
      <input
        type="file"
        multiple={!accept}
        accept={accept}
        ref={(input) => void input?.toggleAttribute('webkitdirectory', !!isFolder)}
        onChange={({ currentTarget }) => {
          onPick([...(currentTarget.files ?? [])]);
          currentTarget.value = '';
        }}
      />
    </label>
  );
}
