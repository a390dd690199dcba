import type { VNode } from 'preact';
import type { Explanation } from '../../../../shared/operations/explain/explanation.ts';
import { SECOND } from '../../../../shared/platform/clock.ts';
import { counted } from '../../../../shared/text/counted.ts';
import { durationText } from '../../../../shared/text/duration.ts';
import { withQuery } from '../data/address.ts';
import { ActionButton, ReadOnlyNote } from '../dialog/action-button.tsx';
import { Advice } from '../parts/advice.tsx';
import { Facts, id } from '../parts/facts.tsx';
import { Notice } from '../parts/notice.tsx';
import { Runbook } from '../parts/runbook.tsx';
import { Ago, Due } from '../parts/time.tsx';
import { Card } from '../parts/view.tsx';

/** Nothing waits that a redrive could hurry. */
const OF_THE_SERVER = ['Joining', 'ServerNotActive', 'Repairing', 'RepairFailed'];

export function Waiting({ machine, waiting, redrive, failedBuilds, problems }: Explanation): VNode | null {
  if (!waiting || waiting.code === 'LeftAlone') return null;
  const { code, message, requestId, since, tries, until, overdue, worrying, advice } = waiting;
  const [namespace, name = machine] = machine.split('/');
  const isFrozen = code === 'Frozen';
  const mendable = redrive?.possible ?? (worrying && !isFrozen && !OF_THE_SERVER.includes(code));
  return (
    <Card
      title={`${redrive ? 'Why it failed' : 'What it waits for'}: ${code}`}
      aside={
        isFrozen ? (
          <a href="/freezes">See the freeze</a>
        ) : (
          mendable && (
            <ActionButton
              verb="Redrive"
              look="primary"
              subject={name}
              request={{ targets: [machine], matching: { namespace } }}
            />
          )
        )
      }
    >
      <blockquote>{message}</blockquote>
      <Facts
        of={{
          Request: id(requestId),
          Since: since && [<Ago at={since} />, tries ? `, ${counted(tries, 'attempt')}` : ''],
          Deadline: failedBuilds && deadlineText(failedBuilds),
          'Next look':
            until && (overdue ? ['Due ', <Ago at={until} />, '. Is the controller running?'] : <Due at={until} />),
          'To do': advice && <Advice text={advice} />,
          Redrive: redrive?.why && `Would be refused. ${redrive.why}`,
          'Part of':
            problems.length > 0 &&
            problems.map((problem) => (
              <p key={problem.id}>
                <a href={withQuery('/letters', { problem: problem.id, namespace })}>
                  {problem.code}, with {counted(problem.count, 'Machine')}
                </a>
              </p>
            )),
        }}
      />
      {worrying && advice && <Runbook code={waiting.reason ?? code} />}
      {mendable && <ReadOnlyNote cannot="redrive" />}
    </Card>
  );
}

function deadlineText({
  spentSeconds,
  deadlineSeconds,
  tries,
  clockRuns,
}: NonNullable<Explanation['failedBuilds']>): string {
  const used = `${durationText(spentSeconds * SECOND)} of ${durationText(deadlineSeconds * SECOND)} used`;
  return `${used}, in ${counted(tries, 'failed boot')}.${clockRuns ? '' : ' The clock is stopped.'}`;
}

export function NextSteps({ steps, heldBack }: Explanation): VNode {
  return (
    <Card title="What the controller would do next">
      <ol class="steps">
        {steps.map(({ step, summary }) => (
          <li>
            <span class="muted">{step}</span> {summary}
          </li>
        ))}
      </ol>
      {heldBack && (
        <Notice tone="warning" title={steps.length > 0 ? 'Held back.' : 'Nothing.'}>
          {heldBack}
        </Notice>
      )}
    </Card>
  );
}

export function StuckDeletion({ stuckDeletion }: Explanation): VNode | null {
  if (!stuckDeletion) return null;
  const { administrator, leaks } = stuckDeletion;
  return (
    <Card title="The cloud is not finishing this deletion">
      <Facts
        of={{
          Best: `${administrator} The deletion then ends by itself.`,
          'By hand': 'Removing the finalizer lets the Machine go at once. Nothing more is deleted, not even its Node.',
          'It leaks': leaks
            ? leaks.map(({ kind, id }) => `${kind} ${id}`).join(', ') || 'Nothing that these credentials can see.'
            : 'Whatever is still in the cloud, which cannot be read now.',
        }}
      />
      <Runbook code="releasing-a-machine-by-hand" />
    </Card>
  );
}
