import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Failure } from '../data/client.ts';
import { currentToken, offerToken } from '../data/token.ts';
import { Notice } from '../parts/notice.tsx';
import { View } from '../parts/view.tsx';

/** What stands before the console: a wait, a sign-in form, or why the server cannot tell. */
export function Door({ failure, onRetry }: { failure?: Failure; onRetry: () => void }): VNode {
  return (
    <main class="door">
      <img src="/icon.svg" alt="" width="36" height="36" />
      {!failure ? (
        <View title="machineq" lead={<span role="status">Loading…</span>} />
      ) : failure.status === 401 ? (
        <SignIn failure={failure} onRetry={onRetry} />
      ) : (
        <View title="The console cannot be opened">
          <Notice tone="bad">{failure.message}</Notice>
          <button onClick={onRetry}>Try again</button>
        </View>
      )}
    </main>
  );
}

function SignIn({ failure, onRetry }: { failure: Failure; onRetry: () => void }): VNode {
  const [pasted, setPasted] = useState('');
  const [tried, setTried] = useState<Failure>();
  const inCluster = failure.code === 'kubernetes';
  const submit = (event: Event): void => {
    event.preventDefault();
    offerToken(pasted);
    setTried(failure);
    onRetry();
  };
  return (
    <View title="Sign in to machineq">
      {currentToken() && tried !== failure && <Notice tone="bad" title="That token was refused." />}
      <p>{failure.message}</p>
      {inCluster && (
        <p class="muted">You can see and do what its owner may. This browser keeps it until you sign out.</p>
      )}
      <form onSubmit={submit}>
        <label class="field">
          {inCluster ? 'Token' : 'Address or token'}
          <input
            type="password"
            required
            autocomplete="off"
            onInput={(event) => setPasted(event.currentTarget.value)}
          />
        </label>
        <button class="primary">Sign in</button>
      </form>
    </View>
  );
}
