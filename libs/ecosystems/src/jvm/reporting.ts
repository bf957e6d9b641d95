import type { Reporting } from '../ecosystem.ts';
import { readJunit } from '../junit.ts';
import { numberRepeats, stableName } from '../stable-name.ts';

const STARTED = '"$CREWLINE_REPORTS/jvm/started"';
const FIND = String.raw`find . \( -name node_modules -o -name '.?*' -o -name test-classes -o -name resources \) -prune -o`;

/** Each copy starts with a line that holds the report's path, since modules may have classes of the same name. */
export const reporting: Reporting = {
  before: `for crewline_file in pom.xml */pom.xml */*/pom.xml *.gradle* */*.gradle* */*/*.gradle*; do
  [ -f "$crewline_file" ] || continue
  mkdir -p "$CREWLINE_REPORTS/jvm"; : >${STARTED}
  # Gradle runs no tests while their last results are there.
  ${FIND} -type d -path '*/build/test-results/*' -name binary -prune -exec rm -rf {} +
  break
done`,
  after: `if [ -f ${STARTED} ]; then
  ${FIND} -type f -name 'TEST-*.xml' -newer ${STARTED} \\
    \\( -path '*/surefire-reports/*' -o -path '*/failsafe-reports/*' -o -path '*/test-results/*' \\) -print |
    { crewline_count=0; while IFS= read -r crewline_file; do
      crewline_count=$((crewline_count + 1))
      { printf '%s\\n' "$crewline_file"; cat "$crewline_file"; } >"$CREWLINE_REPORTS/jvm-$crewline_count.report"
    done; }
fi`,
  read: ({ reports }) =>
    [...reports].flatMap(([file, text]) => {
      if (!/^jvm-\d+\.report$/.test(file)) return [];
      const end = text.indexOf('\n');
      const module = /^\.\/(.+?)\/(target|build)\//.exec(text.slice(0, end))?.[1];
      return numberRepeats(
        readJunit(text.slice(end + 1)).map(({ className, name, status }) => ({
          name: `${module ? `${module}: ` : ''}${className}.${stableName(name)}`,
          status,
        })),
      );
    }),
};
