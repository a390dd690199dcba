import { validateOffline } from '../../shared/operations/validate/offline.ts';
import type { Page } from './pages.ts';

/** Each YAML block goes through `machineq validate`. A fragment, with no `apiVersion`, only has to be YAML. */
export function validateExamples({ file, tokens }: Page) {
  const results = tokens.flatMap((token) => {
    if (token.type !== 'code' || !/^ya?ml$/.test(token.lang ?? '')) return [];
    const { problems, unreadable, checked } = validateOffline([{ file, bytes: Buffer.from(token.text) }]);
    const isWhole = /^apiVersion:/m.test(token.text);
    const faults = (isWhole || unreadable > 0 ? problems : []).map(
      ({ line = 1, object, field, message }) =>
        `${file}:${token.line + line}: ${[object, field, message].filter(Boolean).join(': ')}`,
    );
    return { faults, kinds: isWhole ? [...checked.keys()] : [] };
  });
  return { faults: results.flatMap(({ faults }) => faults), kinds: results.flatMap(({ kinds }) => kinds) };
}
