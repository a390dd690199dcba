import type { VNode } from 'preact';
import type { MachineAction } from '../../api.ts';
import { ActionButton } from '../dialog/action-button.tsx';

export const HAND_VERBS = ['Start', 'Reboot', 'Replace'] as const;

interface Props {
  subject: string;
  request: MachineAction;
  verbs?: readonly (typeof HAND_VERBS)[number][];
}

export function ByHand({ verbs = HAND_VERBS, ...intent }: Props): VNode {
  return (
    <>
      {verbs.map((verb) => (
        <ActionButton key={verb} verb={verb} {...intent} />
      ))}
    </>
  );
}
