import { distance } from 'fastest-levenshtein';
import { inOrder, originOf, type Layers, type Remark, type Source } from './layers.ts';
import { settingNames } from './variables.ts';

/** What other programs call a setting, and guesses that are too far from its name to be measured. */
const OTHER_NAMES = Object.entries({
  OPENAI_BASE_URL: /^(OPENAI_(API_)?(BASE(_?(URL|PATH))?|URL|HOST|ENDPOINT)|CREWLINE_(OPENAI_)?BASE_URL)$/,
  OPENAI_API_KEY: /^(OPENAI_(KEY|(API_)?TOKEN)|CREWLINE_(OPENAI_)?API_KEY)$/,
  OPENAI_MODEL: /^(OPENAI_(MODEL_(NAME|ID)|API_MODEL)|CREWLINE_(OPENAI_)?MODEL)$/,
  CREWLINE_BUDGET_TOKENS: /^CREWLINE_(MAX_TOKENS|TOKENS?_BUDGET|BUDGET_USD)$/,
  CREWLINE_RATE_LIMIT_RPM: /^CREWLINE_RPM$/,
  CREWLINE_RATE_LIMIT_TPM: /^CREWLINE_TPM$/,
});

/** Without one of these, a key or a job goes to the wrong place, or a limit is gone. */
const VITAL =
  /_URL$|^CREWLINE_(BUDGET_|RATE_LIMIT_|MAX_|CONCURRENCY|SANDBOX_NETWORK|ACCESS_KEYS|CONFIG|ENV_FILE)/;

/** In a shorter name, two slips make another word, as in CREWLINE_HOME and CREWLINE_HOST. */
const LONG_NAME = 14;

const lettersOf = (name: string) => name.split('').sort().join('');

function settingMeant(written: string): string | undefined {
  // A numbered name, such as OPENAI_API_KEY_2, is a spare.
  if (settingNames.includes(written.replace(/_?\d+$/, ''))) return undefined;
  const name = written.toUpperCase().replace(/[.-]/g, '_');
  const isNear = (setting: string) =>
    distance(name, setting) <=
    (setting.length >= LONG_NAME || lettersOf(name) === lettersOf(setting) ? 2 : 1);
  return (
    settingNames.filter(isNear).sort((a, b) => distance(name, a) - distance(name, b))[0] ??
    OTHER_NAMES.find(([, pattern]) => pattern.test(name))?.[0] ??
    settingNames.find((setting) => name.includes('_') && setting.startsWith(`${name}_`))
  );
}

/** Looks at all that was written, apart from the names that crewline.yaml refers to. */
export function nearMisses(written: Layers, inForce: Layers, referred: string[]): Remark[] {
  const [keySource, urlSource] = ['OPENAI_API_KEY', 'OPENAI_BASE_URL'].map((name) => originOf(inForce, name));
  /** The key in force was written elsewhere, for the endpoint that it will go to. */
  const isKeySafeFrom = ({ name }: Source) =>
    keySource?.name !== name &&
    (!!urlSource || (keySource === inForce.user && name === written.project.name));
  return inOrder(written).flatMap((source, rank) =>
    Object.entries(source.values).flatMap(([name, value]) => {
      const meant = !referred.includes(name) && settingMeant(name);
      // A value that is given under both names is meant for another program too.
      if (!meant || originOf(inForce, meant)?.values[meant] === value) return [];
      const isOverruled = inOrder(written).some(({ values }, other) => other <= rank && meant in values);
      const isHarmless = isOverruled || (meant === 'OPENAI_BASE_URL' && isKeySafeFrom(source));
      return {
        text: `${name} in ${source.name} is not a setting of Crewline. Did you mean ${meant}?`,
        stops: VITAL.test(meant) && !isHarmless,
      };
    }),
  );
}
