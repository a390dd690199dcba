import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Overview } from '../../api.ts';
import { useSession } from '../data/session.ts';
import { usePropose } from '../dialog/action-button.tsx';
import { Card } from '../parts/view.tsx';

export function FreezeForm({ status, clouds }: Overview): VNode {
  const session = useSession();
  const propose = usePropose();
  const [namespace, setNamespace] = useState(session.namespace ?? '');
  const labels = new Set(clouds.filter((one) => [one.namespace, ''].includes(namespace)).map(({ cloud }) => cloud));

  const submit = (event: SubmitEvent & { currentTarget: HTMLFormElement }): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const given = (name: string): string | undefined => (form.get(name) as string).trim() || undefined;
    const request = {
      namespace: namespace || undefined,
      cloud: given('cloud'),
      for: given('for')?.replaceAll(' ', '').toLowerCase(),
    };
    propose({ verb: 'Freeze', subject: request.cloud ?? request.namespace ?? 'every namespace', request });
  };
  return (
    <Card title="New freeze">
      <form class="stack" onSubmit={submit}>
        {session.namespace === undefined && (
          <label class="field">
            Namespace
            <select onChange={(event) => setNamespace(event.currentTarget.value)}>
              <option value="">Every namespace</option>
              {status.namespaces.map((one) => (
                <option key={one.namespace}>{one.namespace}</option>
              ))}
            </select>
          </label>
        )}
        <label class="field">
          Cloud
          <select name="cloud">
            <option value="">Every cloud</option>
            {[...labels].map((label) => (
              <option key={label}>{label}</option>
            ))}
          </select>
        </label>
        <label class="field">
          End after
          <input name="for" type="text" autocomplete="off" autocapitalize="none" />
          <small class="muted">Such as 30m, 2h or 1d. If empty, it lasts until somebody unfreezes.</small>
        </label>
        <div class="buttons">
          <button class="primary">Preview the freeze</button>
        </div>
      </form>
    </Card>
  );
}
