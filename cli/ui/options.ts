import { type Command, InvalidArgumentError } from 'commander';
import { CONSOLE_ADDRESS, isConsoleAddress } from '../../shared/lifecycle/console-address.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { ipAddress, shortText, wholeNumber } from '../options.ts';

export const DEFAULT_UI_AUDIENCE = 'machineq';

export interface UiOptions {
  uiPort?: number;
  uiAddress?: string;
  uiAudience?: string;
  uiReadOnly?: boolean;
  uiUrl?: string;
}

/** The flags of a controller that serves the console, or links to one. */
export function withUiOptions(command: Command, defaultAddress = '127.0.0.1'): Command {
  return command
    .option('--ui-port <port>', 'serve the web console, for users with a Kubernetes token', wholeNumber(0, 65535))
    .option('--ui-address <ip>', `the address to serve it on (default: ${defaultAddress})`, ipAddress)
    .option(
      '--ui-audience <text>',
      `what their tokens must be made for (default: ${DEFAULT_UI_AUDIENCE})`,
      shortText(500),
    )
    .option('--ui-read-only', 'refuse every change in the console')
    .option('--ui-url <url>', 'where people reach a console, for links in notifications', (url) => {
      if (isConsoleAddress(url)) return url;
      throw new InvalidArgumentError(`Give ${CONSOLE_ADDRESS}.`);
    });
}

export function checkUiOptions({ uiPort, uiAddress, uiAudience, uiReadOnly }: UiOptions): void {
  const idle = (uiAddress && '--ui-address') ?? (uiAudience && '--ui-audience') ?? (uiReadOnly && '--ui-read-only');
  if (idle && uiPort === undefined) throw new UserError(`${idle} needs --ui-port.`);
}
