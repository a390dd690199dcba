import { noticeLines, type Notifier } from '../lifecycle/notice.ts';
import { SECOND } from '../platform/clock.ts';
import type { Transport } from '../platform/transport.ts';
import { UserError } from '../platform/user-error.ts';

const TIMEOUT_MS = 5 * SECOND;

/** Throws unless `text` is an http or https URL. It never quotes it: the URL of a webhook is its password. */
export function checkedWebhookUrl(text: string, source: string): string {
  const url = text.trim();
  if (URL.canParse(url) && /^https?:$/.test(new URL(url).protocol)) return url;
  throw new UserError(`${source} is not an http or https URL.`);
}

/** Posts JSON whose `text` suits Slack and Mattermost, with the notice's fields beside it. */
export function webhookNotifier(transport: Transport, url: () => string | Promise<string>): Notifier {
  return {
    name: 'webhook',
    send: async (notice, signal) => {
      const body = JSON.stringify({ text: noticeLines(notice, asCode).join('\n'), ...notice });
      const headers = { 'content-type': 'application/json', 'user-agent': 'machineq' };
      const request = { method: 'POST', url: await url(), headers, body, timeoutMs: TIMEOUT_MS, signal } as const;
      // The transport's own words may name the host.
      const response = await transport.send(request).catch(() => undefined);
      if (!response) throw new Error('the receiver does not answer');
      if (response.status > 299) throw new Error(`the receiver answered HTTP ${response.status}`);
    },
  };
}

/**
 * Someone else's text, made unable to mention anybody or to become a link. Slack reads `<!channel>` and bare addresses
 * even inside code, so those are broken up as well.
 */
function asCode(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('`', "'");
  return `\`${escaped.replace(/@|:(?=\/)|\.(?=[a-z]{2})/gi, '$&\u200b')}\``;
}
