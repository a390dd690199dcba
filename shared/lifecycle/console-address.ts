export const CONSOLE_ADDRESS =
  'an http or https address with no path, login or token, such as https://machineq.example.com';

/** The pages are served at the root. Anything after it may be a token, which no notification must carry. */
export function isConsoleAddress(text: string): boolean {
  return /^https?:\/\/[\w.:[\]-]+\/?$/i.test(text) && URL.canParse(text);
}

export function problemAddress(consoleAddress: string, namespace: string, problem: string): string {
  return new URL(`/letters?${new URLSearchParams({ namespace, problem }).toString()}`, consoleAddress).href;
}
