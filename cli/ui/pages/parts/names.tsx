import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { machineAddress } from '../data/address.ts';
import { useSession } from '../data/session.ts';

/** `machine` is `namespace/name`. The console's own namespace is left out. */
export function MachineLink({ machine }: { machine: string }): VNode {
  const [namespace, name] = machine.split('/');
  return (
    <a href={machineAddress(machine)}>
      {namespace !== useSession().namespace && <span class="namespace">{namespace}/</span>}
      {name}
    </a>
  );
}

export function MachineLinks({ machines, most = 5 }: { machines: readonly string[]; most?: number }): VNode {
  const [shown, more] = useFirst(machines, most);
  return (
    <span>
      {shown.map((machine, at) => (
        <Fragment key={machine}>
          {at > 0 && ', '}
          <MachineLink machine={machine} />
        </Fragment>
      ))}{' '}
      {more}
    </span>
  );
}

/** Says nothing in a console of one namespace. */
export function InNamespace({ namespace }: { namespace?: string }): VNode | null {
  return namespace === useSession().namespace || !namespace ? null : <span class="muted"> in {namespace}</span>;
}

/** The first few of a long list, and a button that shows more of it. */
export function useFirst<T>(items: readonly T[], most: number): [T[], VNode | undefined] {
  const [count, setCount] = useState(most);
  const more = (
    <button type="button" class="link more" onClick={() => setCount(count + 100)}>
      and {items.length - count} more
    </button>
  );
  return [items.slice(0, count), items.length > count ? more : undefined];
}

export function setName(set: string): string {
  return set.replace(/^MachineSet\//, '');
}
