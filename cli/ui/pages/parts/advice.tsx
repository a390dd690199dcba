import type { VNode } from 'preact';
import { id } from './facts.tsx';

/** machineq's own advice, which puts commands in double quotes. */
export function Advice({ text }: { text: string }): VNode {
  return <span class="advice">{text.split(/"([^"]+)"/).map((part, at) => (at % 2 === 1 ? id(part) : part))}</span>;
}
