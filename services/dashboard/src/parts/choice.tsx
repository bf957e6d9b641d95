import { useChoices } from '../router.ts';

interface Props<Option> {
  /** Its name in the address. */
  name: string;
  label: string;
  options: readonly Option[];
  words?: (option: Option) => string;
}

/** A filter. It lives in the address, and a change leads to the first page. */
export function Choice<Option extends string | number>({
  name,
  label,
  options,
  words = String,
}: Props<Option>) {
  const { chosen, choose } = useChoices();
  const value = chosen[name] ?? '';
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => choose({ [name]: currentTarget.value, cursor: undefined })}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {value && !options.some((option) => String(option) === value) && <option>{value}</option>}
      {options.map((option) => (
        <option key={option} value={option}>
          {words(option)}
        </option>
      ))}
    </select>
  );
}

export function Search({ label }: { label: string }) {
  const { chosen, choose } = useChoices();
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={chosen.q ?? ''}
      onInput={({ currentTarget }) => choose({ q: currentTarget.value, cursor: undefined })}
    />
  );
}
