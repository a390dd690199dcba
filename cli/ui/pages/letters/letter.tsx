import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ListedLetter } from '../../../../shared/operations/dead-letters/read.ts';
import { useSession } from '../data/session.ts';
import { ActionButton } from '../dialog/action-button.tsx';
import { Facts, id } from '../parts/facts.tsx';
import { MachineLink, MachineLinks } from '../parts/names.tsx';
import { Age, When } from '../parts/time.tsx';

interface Props {
  letter: ListedLetter;
  selected: boolean;
  onSelect: (on: boolean) => void;
}

export function Letter({ letter, selected, onSelect }: Props): VNode {
  const { machine, namespace, applies, now, at } = letter;
  const [open, setOpen] = useState(false);
  const name = machine?.split('/')[1] ?? letter.id;
  const one = { subject: `the letter of ${name}`, request: { targets: [letter.id], matching: { namespace } } };
  return (
    <li class={selected ? 'selected' : undefined}>
      <div class="who">
        {!useSession().readOnly && (
          <label class="check">
            <input
              type="checkbox"
              aria-label={`Select ${name}`}
              checked={selected}
              onChange={() => onSelect(!selected)}
            />
          </label>
        )}
        {machine ? <MachineLink machine={machine} /> : namespace ? `Namespace ${namespace}` : 'No Machine'}
      </div>
      <span class="now muted">
        {applies === 'no' && 'No longer applies. '}
        {now}
      </span>
      <Age at={at} />
      <button class="link" aria-expanded={open} aria-label={`Details of ${name}`} onClick={() => setOpen(!open)}>
        Details
      </button>
      {open && (
        <div class="details">
          <Details letter={letter} />
          <div class="buttons">
            {(applies === 'no' ? (['Prune'] as const) : (['Redrive', 'Discard'] as const)).map((verb) => (
              <ActionButton key={verb} verb={verb} {...one} />
            ))}
          </div>
        </div>
      )}
    </li>
  );
}

function Details({ letter }: Pick<Props, 'letter'>): VNode {
  const { cause, serverId, cloud, step, tries, since, at, copies, alsoHeld } = letter;
  return (
    <Facts
      of={{
        Cause: cause.message,
        Request: id(cause.requestId),
        Server: id(serverId),
        Cloud: cloud && [cloud.authUrl, cloud.region, `project ${cloud.projectId}`].filter(Boolean).join(', '),
        Step: step !== 'unknown' && step,
        Tries: tries,
        Began: <When at={since} />,
        Written: copies > 0 ? <When at={at} /> : 'Its letter expired, or was lost or discarded.',
        'Also held': alsoHeld.length > 0 && <MachineLinks machines={alsoHeld} />,
        Letter: id(letter.id),
      }}
    />
  );
}
