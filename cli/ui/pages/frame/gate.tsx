import type { VNode } from 'preact';
import { LocationProvider } from 'preact-iso';
import { useEffect, useState } from 'preact/hooks';
import type { Session } from '../../api.ts';
import { Failure, failureOf, get, TOKEN_REFUSED } from '../data/client.ts';
import { SessionContext } from '../data/session.ts';
import { forgetToken, keepToken } from '../data/token.ts';
import { Clock } from '../parts/time.tsx';
import { Door } from './door.tsx';
import { Shell } from './shell.tsx';

/** Shows the console once the server knows who is asking. The address stays as it is meanwhile. */
export function Gate(): VNode {
  const [answer, setAnswer] = useState<Session | Failure>();
  const [attempt, setAttempt] = useState(0);
  const askAgain = (): void => setAttempt((count) => count + 1);

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    // The second: another tab has signed in or out.
    for (const event of [TOKEN_REFUSED, 'storage']) addEventListener(event, askAgain, { signal });
    void get<Session>('/session', signal)
      .catch(failureOf)
      .then((next) => {
        if (signal.aborted) return;
        if (!(next instanceof Failure)) keepToken();
        setAnswer(next);
      });
    return () => stop.abort();
  }, [attempt]);

  if (!answer || answer instanceof Failure) return <Door failure={answer} onRetry={askAgain} />;
  const signOut = (): void => {
    forgetToken();
    askAgain();
  };
  return (
    <SessionContext.Provider value={answer}>
      <LocationProvider>
        <Clock>
          <Shell key={answer.user} onSignOut={signOut} />
        </Clock>
      </LocationProvider>
    </SessionContext.Provider>
  );
}
