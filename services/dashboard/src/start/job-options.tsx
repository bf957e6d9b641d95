import { describeCount, limits } from '@crewline/contracts';
import type { Draft } from '../data/draft.ts';
import { useCatalog } from '../data/use-loaded.ts';
import type { Options } from './job-request.ts';

type Fields<Names extends keyof Options> = {
  values: Pick<Options, Names>;
  field: (name: Names) => ReturnType<Draft<Options>['field']>;
};

const DELIVERIES = { '': 'Keep it here', branch: 'Push a branch', pull_request: 'Open a pull request' };

/** Folded away, with a line that says what is set. */
export function JobOptions({
  draft,
  hasRepository,
}: {
  draft: Fields<keyof Options>;
  hasRepository: boolean;
}) {
  const { values, field } = draft;
  const pipelines = useCatalog().value?.pipelines ?? [];
  const set = [
    values.check && `check: ${values.check}`,
    (values.setup || values.test) && 'own commands',
    values.protect && 'protected files',
    values.budget && (values.unit === 'usd' ? `$${values.budget}` : `${values.budget} tokens`),
    values.attempts !== '1' && `${values.attempts} attempts`,
    values.pipeline,
    hasRepository && values.deliver.replace('_', ' '),
  ];
  return (
    <details>
      <summary>{['Options', ...set.filter(Boolean)].join(' · ')}</summary>
      <div class="options">
        <fieldset>
          <legend>What must hold</legend>
          <Commands draft={draft} />
          <label>
            Files that must not change, one pattern a line
            <textarea {...field('protect')} class="mono" rows={1} placeholder="tests/**" />
          </label>
        </fieldset>
        <fieldset>
          <legend>How it is done</legend>
          <Budget draft={draft} />
          <label>
            Coders for each task
            <select {...field('attempts')}>
              {Array.from({ length: limits.attempts }, (_, index) => (
                <option key={index} value={index + 1}>
                  {index === 0 ? 'One' : `Best of ${index + 1}`}
                </option>
              ))}
            </select>
          </label>
          <label>
            Pipeline
            <select {...field('pipeline')} value={values.pipeline || pipelines[0]?.name}>
              {pipelines.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          {hasRepository && (
            <label>
              When it is done
              <select {...field('deliver')}>
                {Object.entries(DELIVERIES).map(([type, words]) => (
                  <option key={type} value={type}>
                    {words}
                  </option>
                ))}
              </select>
            </label>
          )}
        </fieldset>
      </div>
    </details>
  );
}

export function Commands({ draft: { field } }: { draft: Fields<'check' | 'setup' | 'test'> }) {
  return (
    <>
      <label>
        A command that must pass
        <input {...field('check')} class="mono" placeholder="npm run e2e" />
      </label>
      <label>
        Install command
        <input {...field('setup')} class="mono" placeholder="Detected from the project" />
      </label>
      <label>
        Test command
        <input {...field('test')} class="mono" placeholder="Detected from the project" />
      </label>
    </>
  );
}

export function Budget({ draft: { field, values } }: { draft: Fields<'budget' | 'unit'> }) {
  const usual = useCatalog().value?.budgetTokens;
  return (
    <div class="pair">
      <label>
        Budget
        <input
          {...field('budget')}
          inputMode="decimal"
          placeholder={values.unit === 'usd' ? 'No limit' : usual ? describeCount(usual) : ''}
        />
      </label>
      <select {...field('unit')} aria-label="The budget's unit">
        <option value="tokens">tokens</option>
        <option value="usd">dollars</option>
      </select>
    </div>
  );
}

export function AskFirst({ ask, onChange }: { ask: string; onChange: (ask: string) => void }) {
  return (
    <label class="row">
      <input
        type="checkbox"
        checked={ask !== ''}
        onChange={({ currentTarget }) => onChange(currentTarget.checked ? 'yes' : '')}
      />
      Ask me before building
    </label>
  );
}
