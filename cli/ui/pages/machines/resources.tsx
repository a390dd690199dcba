import type { VNode } from 'preact';
import type { Explanation } from '../../../../shared/operations/explain/explanation.ts';
import { id } from '../parts/facts.tsx';
import { Notice } from '../parts/notice.tsx';
import { Card } from '../parts/view.tsx';
import { besideTheCloud } from './beside-the-cloud.ts';

export function Resources(explanation: Explanation): VNode {
  const { cloud, cloudError } = explanation;
  const rows = besideTheCloud(explanation);
  return (
    <Card title="Its record beside the cloud">
      {cloudError && (
        <Notice tone="warning" title="The cloud cannot be read.">
          {cloudError.message}
        </Notice>
      )}
      {rows.length === 0 && cloud && <p class="muted">It has nothing in the cloud.</p>}
      {rows.length > 0 && (
        <table class="resources">
          <thead>
            <tr>
              <th>Resource</th>
              <th>On record</th>
              <th>In the cloud</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.id}>
                <td>
                  <span class="muted">{row.kind}</span> {id(row.id)}
                </td>
                <td>{row.onRecord}</td>
                <td class={row.missing ? 'text bad' : undefined}>{row.inCloud}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
