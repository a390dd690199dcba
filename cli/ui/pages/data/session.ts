import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Session } from '../../api.ts';

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('Nobody is signed in.');
  return session;
}
