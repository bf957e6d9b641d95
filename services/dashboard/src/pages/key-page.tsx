import { useState } from 'preact/hooks';
import { changeKey, clientFor, isUnauthorized, isWellFormed } from '../data/session.ts';
import { Form } from '../parts/form.tsx';
import { useTitle } from '../router.ts';

const REFUSED =
  'The gateway does not know this key. It is what "crewline key" prints, or the part after "name:" in CREWLINE_ACCESS_KEYS.';

async function tryKey(key: string): Promise<string> {
  if (!isWellFormed(key)) throw new Error(REFUSED);
  try {
    await clientFor(key).jobs({ limit: 1 });
  } catch (error) {
    throw isUnauthorized(error) ? new Error(REFUSED) : error;
  }
  changeKey(key);
  return '';
}

export function KeyPage() {
  useTitle('Access key');
  const [key, setKey] = useState('');
  return (
    <div class="narrow gate stack wide">
      <div class="hero">
        <h1>This crew needs a key</h1>
        <p>
          Run <code>crewline open</code> in the folder where Crewline was started, or ask whoever runs the
          gateway for a key. It is kept until you close this tab.
        </p>
      </div>
      <Form class="card" onSend={() => tryKey(key.trim())}>
        <label>
          Access key
          <input
            type="password"
            autocomplete="current-password"
            required
            onInput={({ currentTarget }) => setKey(currentTarget.value)}
          />
        </label>
        <button class="primary">Continue</button>
      </Form>
    </div>
  );
}
