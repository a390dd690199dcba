import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

const TYPING_PAUSE_MS = 200;

interface Props {
  label: string;
  value?: string;
  onChange: (value: string) => void;
}

export function Search({ label, value = '', onChange }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  // The address follows the box while it is typed in, and leads it otherwise.
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  const typed = (): void => {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onChange(input.current?.value.trim() ?? ''), TYPING_PAUSE_MS);
  };
  return <input ref={input} type="search" aria-label={label} placeholder={label} spellcheck={false} onInput={typed} />;
}

/** `options` are values with their words. One that only the address names is offered too. */
export function Choice({ label, value = '', options, onChange }: Props & { options: Record<string, string> }): VNode {
  const all = { '': `${label}: any`, ...(value && { [value]: value }), ...options };
  return (
    <select
      aria-label={label}
      class={value ? 'chosen' : undefined}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {Object.entries(all).map(([option, words]) => (
        <option key={option} value={option}>
          {words}
        </option>
      ))}
    </select>
  );
}

export function optionsOf(values: readonly string[] = [], words = (value: string) => value): Record<string, string> {
  return Object.fromEntries(values.map((value) => [value, words(value)]));
}
