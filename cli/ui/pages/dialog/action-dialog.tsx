import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { MAX_REASON_LENGTH } from '../../../../shared/operations/audit.ts';
import type { ActionAnswer, ActionRequest, FreezeAction, LetterAction, MachineAction } from '../../api.ts';
import { type Failure, failureOf, post } from '../data/client.ts';
import { reread } from '../data/reading.ts';
import { Notice, Warnings } from '../parts/notice.tsx';
import { focusHeading } from '../parts/view.tsx';
import { isForcible, Outcomes, type Report } from './outcomes.tsx';

/** Importing the value would bundle the server's code. */
const MAX_REASON: typeof MAX_REASON_LENGTH = 100;
const DRASTIC = ['Discard', 'Reboot', 'Replace'];

export interface Intent {
  verb: 'Redrive' | 'Discard' | 'Prune' | 'Freeze' | 'Unfreeze' | 'Start' | 'Reboot' | 'Replace';
  /** Completes the verb, as in "Redrive worker-1". */
  subject: string;
  request: LetterAction | FreezeAction | MachineAction;
}

/** Every change goes through here: a preview, a reason, and then exactly what the preview showed. */
export function ActionDialog({ intent, onClose }: { intent: Intent; onClose: () => void }): VNode {
  const { verb, subject, request } = intent;
  const dialog = useRef<HTMLDialogElement>(null);
  const closer = useRef<HTMLButtonElement>(null);
  const [answer, setAnswer] = useState<ActionAnswer<Report>>();
  const [failure, setFailure] = useState<Failure>();
  const [busy, setBusy] = useState<'previewing' | 'acting'>();
  const [outdated, setOutdated] = useState(false);
  const [reason, setReason] = useState('');
  const [force, setForce] = useState(false);

  const send = async (more: ActionRequest & { force?: boolean }): Promise<void> => {
    setBusy(more.confirm ? 'acting' : 'previewing');
    setFailure(undefined);
    try {
      setAnswer(await post(`/${verb.toLowerCase()}`, { ...request, ...(force && { force }), ...more }));
    } catch (error) {
      const failed = failureOf(error);
      if (failed.status === 409 && more.confirm) {
        setOutdated(true);
        return await send({});
      }
      if (more.confirm && !failed.status) failed.message += ' The action may have been carried out all the same.';
      setAnswer(undefined);
      setFailure(failed);
    } finally {
      setBusy(undefined);
      if (more.confirm) reread();
    }
  };
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useEffect(() => void send({}), [force]);
  // The control that had the focus may have gone with the last answer.
  useEffect(() => {
    if (!dialog.current?.contains(document.activeElement)) closer.current?.focus();
  }, [answer, failure]);

  const confirm = answer?.confirm;
  const submit = (event: Event): void => {
    event.preventDefault();
    if (confirm && !busy) void send({ confirm, reason: reason.trim() || undefined });
  };
  const closed = (): void => {
    if (!document.activeElement?.closest('main :not(dialog, dialog *)')) focusHeading();
    onClose();
  };
  return (
    <dialog
      ref={dialog}
      aria-labelledby="action-title"
      onClose={closed}
      onCancel={(event) => busy === 'acting' && event.preventDefault()}
    >
      <form onSubmit={submit}>
        <h2 id="action-title" tabIndex={-1} autofocus>
          {verb} {subject}
        </h2>
        <p class="muted" role="status">
          {progressText(answer, busy, failure)}
        </p>
        {outdated && confirm && (
          <Notice tone="bad" title="Things have changed since the preview, so nothing was done.">
            This is what would happen now.
          </Notice>
        )}
        {failure && (
          <Notice tone="bad">
            {failure.message}{' '}
            <button type="button" class="link" onClick={() => void send({})}>
              Preview again
            </button>
          </Notice>
        )}
        {answer && <Outcomes report={answer.report} done={answer.done} />}
        {answer && <Warnings texts={answer.report.warnings} />}
        {answer && !answer.done && (force || isForcible(answer.report)) && (
          <label class="check">
            <input
              type="checkbox"
              checked={force}
              onClick={(event) => (busy ? event.preventDefault() : setForce(!force))}
            />
            Force it, though the spec still looks wrong
          </label>
        )}
        {confirm && (
          <label class="field">
            Reason, for the log of actions
            <input
              type="text"
              maxLength={MAX_REASON}
              value={reason}
              onInput={(event) => setReason(event.currentTarget.value)}
            />
          </label>
        )}
        <div class="buttons">
          <button type="button" ref={closer} disabled={busy === 'acting'} onClick={() => dialog.current?.close()}>
            {confirm ? 'Cancel' : 'Close'}
          </button>
          {confirm && (
            <button class={DRASTIC.includes(verb) ? 'primary danger' : 'primary'} aria-disabled={Boolean(busy)}>
              {verb}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

function progressText(answer?: ActionAnswer<Report>, busy?: 'previewing' | 'acting', failure?: Failure): string {
  if (busy === 'acting') return 'Carrying it out…';
  if (failure) return '';
  if (busy || !answer) return 'Working out what would happen…';
  if (answer.done) return 'Done.';
  return answer.confirm ? 'This is a preview. Nothing has changed yet.' : 'There is nothing that this would change.';
}
