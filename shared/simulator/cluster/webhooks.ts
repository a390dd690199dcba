import type { Kind } from './kinds.ts';
import type { KubeObject } from './objects.ts';
import { ApiError } from './status.ts';

const NAME = 'policy.example.com';

/** A write, as an admission webhook is shown it. */
export interface Admission {
  operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** As the direct helpers take it: `pods`, `machines`. */
  plural: string;
  kind: Kind;
  /** `status` or `eviction`. */
  subresource?: string;
  /** What would be stored, which the webhook may edit. For a deletion or an eviction, a copy of what would go. */
  object: KubeObject;
  previous?: KubeObject;
}

/** Returns nothing to let the write through. A refusal's code is 403 unless given. */
export type Webhook = (admission: Admission) => { refuse: string; code?: number } | 'down' | void;

export class Webhooks {
  private readonly all = new Set<Webhook>();

  add(webhook: Webhook): () => void {
    this.all.add(webhook);
    return () => void this.all.delete(webhook);
  }

  /** The object as the webhooks leave it, oldest first. */
  admit(write: Omit<Admission, 'plural'>): KubeObject {
    if (this.all.size === 0) return write.object;
    const admission = { ...write, plural: write.kind.plural, object: structuredClone(write.object) };
    for (const webhook of this.all) {
      const verdict = webhook(admission);
      if (verdict === 'down') {
        const why = `failed calling webhook "${NAME}": failed to call webhook: connect: connection refused`;
        throw new ApiError(500, 'InternalError', `Internal error occurred: ${why}`);
      }
      if (verdict)
        throw new ApiError(
          verdict.code ?? 403,
          '',
          `admission webhook "${NAME}" denied the request: ${verdict.refuse}`,
        );
    }
    return admission.object;
  }
}
