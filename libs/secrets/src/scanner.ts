// What a text's content gives away, by secretlint's recommended rules.

export interface Secret {
  value: string;
  /** What stands before it in its file, as in `PASSWORD=`. */
  before: string;
}

export interface Finding {
  /** The rule's name, as in `github`. */
  kind: string;
  secrets: Secret[];
}

/** Larger texts are scanned in pieces, which overlap by more than a private key is long. */
const PIECE_CHARACTERS = 1_000_000;
const OVERLAP_CHARACTERS = 20_000;

const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----([^]{0,16000}?)-----END /g;
const URL_PASSWORD = /:\/\/[^\s/:@]{0,256}:([^\s/]{1,256})@/g;

let loading: ReturnType<typeof loadScanner> | undefined;

/** It is large, and a job that begins from no code never needs it. */
async function loadScanner() {
  const [{ lintSource }, { secretLintProfiler }, preset] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/profiler'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  // The profiler keeps dozens of marks for each file for ever, and searches them all at each new one.
  secretLintProfiler.mark = () => {};
  const rules = preset.rules
    // A comment that quiets a linter is no permission to send a key to a model.
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));
  // With no extension, no rule opens the path by itself.
  return (filePath: string, content: string) =>
    lintSource({
      source: { filePath, content, ext: '', contentType: 'text' },
      options: { config: { rules }, noPhysicFilePath: true },
    });
}

export async function scan(path: string, text: string): Promise<Finding[]> {
  const lint = await (loading ??= loadScanner());
  const findings: Finding[] = [];
  for (let start = 0; start < text.length; start += PIECE_CHARACTERS) {
    const piece = text.slice(start, start + PIECE_CHARACTERS + OVERLAP_CHARACTERS);
    findings.push(...privateKeys(piece));
    for (const { ruleId, messageId, range, data } of (await lint(path, piece)).messages) {
      const kind = ruleId.replace('@secretlint/secretlint-rule-', '');
      if (kind === 'privatekey' || messageId === 'AWSAccountID') continue;
      // Some rules' ranges begin at the setting's name, and end too soon.
      const quoted = Object.values(data ?? {}).find((value) => typeof value === 'string');
      const match = quoted ?? piece.slice(...range);
      findings.push({ kind, secrets: [urlPasswords(match)[0] ?? bare(match.trim())] });
    }
  }
  return findings;
}

export const bare = (value: string): Secret => ({ value, before: '' });

export function urlPasswords(text: string): Secret[] {
  return [...text.matchAll(URL_PASSWORD)].map(([whole, value = '']) => ({
    before: whole.slice(0, -value.length - 1),
    value,
  }));
}

/**
 * Line by line, so that a key is also known in a search's result, or with its line breaks escaped.
 * secretlint's own rule passes over keys that are encrypted, PGP's, or joined from strings.
 */
function privateKeys(text: string): Finding[] {
  return [...text.matchAll(PRIVATE_KEY)].flatMap(([, body = '']) => {
    const values = body.replace(/\\[rn]/g, '\n').match(/[\w+/=-]{16,}/g) ?? [];
    // Code that only handles keys has those marks too.
    return values.join('').length > body.length / 2
      ? [{ kind: 'private key', secrets: values.map(bare) }]
      : [];
  });
}
