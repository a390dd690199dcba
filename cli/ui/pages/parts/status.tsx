import type { ComponentChildren, VNode } from 'preact';

export type Tone = 'good' | 'bad' | 'warning' | 'busy' | 'faint';

const PHASE_TONES: Partial<Record<string, Tone>> = {
  Running: 'good',
  Failed: 'bad',
  Provisioning: 'busy',
  Provisioned: 'busy',
};

export function toneOfPhase(phase: string): Tone {
  return PHASE_TONES[phase] ?? 'faint';
}

/** A coloured dot, always with words. */
export function Status({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`status ${tone}`}>{children}</span>;
}

export function Phase({ phase }: { phase: string }): VNode {
  return <Status tone={toneOfPhase(phase)}>{phase}</Status>;
}

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}
