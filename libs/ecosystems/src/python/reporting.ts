import * as z from 'zod';
import type { Reporting, TestResult } from '../ecosystem.ts';
import { writeFileLines } from '../shell.ts';
import { stableName } from '../stable-name.ts';
import { RECORDER } from './recorder.ts';
import { readJsonLines } from '../json-lines.ts';

/** Loads the recorder, and then the module of the same name that this one stands in front of. */
const SITE_CUSTOMIZE = `import os, sys
ours = sys.modules.pop(__name__)
here = os.path.dirname(__file__)
if os.environ.get("CREWLINE_PYTHON_RECORDER"):
    import crewline_recorder
sys.path[:] = [path for path in sys.path if path != here]
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = ours`;

/** For a command that sets PYTHONPATH itself. It does nothing once the variable is gone. */
const PATH_FILE = `import os, sys; folder = os.environ.get("CREWLINE_PYTHON_RECORDER"); folder and (sys.path.append(folder), __import__("crewline_recorder"))`;

const before = `export CREWLINE_PYTHON_RECORDER="$CREWLINE_REPORTS/python" CREWLINE_PYTHON_ROOT="$(pwd -P)"
export PYTHONPATH="$CREWLINE_PYTHON_RECORDER\${PYTHONPATH:+:$PYTHONPATH}"
mkdir -p "$CREWLINE_PYTHON_RECORDER"
${writeFileLines('"$CREWLINE_PYTHON_RECORDER/crewline_recorder.py"', RECORDER)}
${writeFileLines('"$CREWLINE_PYTHON_RECORDER/sitecustomize.py"', SITE_CUSTOMIZE)}
for crewline_folder in .venv/lib/*/site-packages */.venv/lib/*/site-packages */*/.venv/lib/*/site-packages \\
  venv/lib/*/site-packages env/lib/*/site-packages; do
  if [ -w "$crewline_folder" ]; then echo '${PATH_FILE}' >"$crewline_folder/crewline_recorder.pth"; fi
done`;

const resultSchema = z.object({ name: z.string(), status: z.enum(['passed', 'failed', 'skipped']) });

export const reporting: Reporting = {
  before,
  read: ({ reports }) =>
    [...reports].flatMap(([file, text]) =>
      /^python-.*\.jsonl$/.test(file) ? readJsonLines(text, resultSchema).map(withStableName) : [],
    ),
};

function withStableName({ name, status }: TestResult): TestResult {
  // Plugins that test the examples in documents name them by their line.
  return { name: stableName(name).replace(/::line:\d+(,column:\d+)?$/, '::example'), status };
}
