// In localStorage, which a new tab can read and which, unlike a cookie, other ports of this host cannot.
const KEY = 'machineq.token';

/** Not yet accepted, so that an old link cannot sign the other tabs out. */
let offered: string | undefined;

/** Takes a token as people paste it: alone, as a header's value, or inside the printed address. */
export function offerToken(pasted: string): void {
  const bare = /[?&]token=([^&#\s]+)/.exec(pasted)?.[1] ?? pasted.trim().replace(/^Bearer\s+/i, '');
  // No token has other characters, and a header could not carry them all.
  offered = bare.replace(/[^!-~]|["']/g, '');
}

export function takeTokenFromAddress(): void {
  const address = new URL(location.href);
  const token = address.searchParams.get('token');
  if (token === null) return;
  offerToken(token);
  address.searchParams.delete('token');
  history.replaceState(null, '', address);
}

export function currentToken(): string | undefined {
  return offered ?? stored((storage) => storage.getItem(KEY)) ?? undefined;
}

export function keepToken(): void {
  stored((storage) => {
    if (offered) storage.setItem(KEY, offered);
    offered = undefined;
  });
}

export function forgetToken(): void {
  offered = undefined;
  stored((storage) => storage.removeItem(KEY));
}

/** A browser may forbid storage. The token then lasts as long as the tab. */
function stored<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
