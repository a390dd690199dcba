import { Lexer, type MarkedToken, type Token } from 'marked';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { HOUR } from '../../../../shared/platform/clock.ts';
import type { RunbookPage } from '../../api.ts';
import { useReading } from '../data/reading.ts';
import { Loaded } from './loaded.tsx';

/** Read only once it is opened. */
export function Runbook({ code, open = false }: { code: string; open?: boolean }): VNode {
  const [shown, setShown] = useState(open);
  return (
    <details class="runbook" open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>Runbook for {code}</summary>
      {shown && <Entry code={code} />}
    </details>
  );
}

function Entry({ code }: { code: string }): VNode {
  const reading = useReading<RunbookPage>(`/runbook/${encodeURIComponent(code)}`, HOUR);
  return <Loaded reading={reading}>{({ text }) => <div class="prose">{elements(Lexer.lex(text))}</div>}</Loaded>;
}

/** Markdown becomes elements, never HTML. What is not known here is shown as it was written. */
function elements(tokens: Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case 'paragraph':
        return <p>{elements(token.tokens)}</p>;
      case 'list': {
        const items = token.items.map((item) => <li>{elements(item.tokens)}</li>);
        return token.ordered ? <ol>{items}</ol> : <ul>{items}</ul>;
      }
      case 'strong':
        return <strong>{elements(token.tokens)}</strong>;
      case 'em':
        return <em>{elements(token.tokens)}</em>;
      case 'code':
        return <pre>{token.text}</pre>;
      case 'codespan':
        return <code>{token.text}</code>;
      case 'text':
        return token.tokens ? elements(token.tokens) : token.text;
      case 'escape':
        return token.text;
      default:
        return token.raw;
    }
  });
}
