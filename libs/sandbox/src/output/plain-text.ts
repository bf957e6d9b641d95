import { printable } from '@crewline/contracts';

/** Text that is safe to print. Of a line that a progress bar drew many times, the last drawing stays. */
export function plainText(output: string): string {
  if (!output.includes('\r')) return printable(output);
  const lastDrawing = (line: string) => line.split('\r').map(printable).findLast(Boolean) ?? '';
  return output.split('\n').map(lastDrawing).join('\n');
}
