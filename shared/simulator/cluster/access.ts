import { type Fields, valueAt } from './objects.ts';
import type { Access } from './route.ts';
import { ApiError } from './status.ts';

const USER = 'machineq';

/** Everything is allowed, except what a rule denies. */
export class AccessRules {
  private readonly denials = new Set<Partial<Access>>();

  deny(pattern: Partial<Access>): () => void {
    const denial = { ...pattern };
    this.denials.add(denial);
    return () => void this.denials.delete(denial);
  }

  require(access: Access): void {
    if (this.allows(access)) return;
    const { verb, group, resource, subresource, namespace, name } = access;
    const subject = `${resource}${group && `.${group}`}${name ? ` "${name}"` : ''}`;
    const action = `${verb} resource "${resource}${subresource ? `/${subresource}` : ''}" in API group "${group}"`;
    const scope = namespace ? `in the namespace "${namespace}"` : 'at the cluster scope';
    const details = { name, group: group || undefined, kind: resource };
    throw new ApiError(403, 'Forbidden', `${subject} is forbidden: User "${USER}" cannot ${action} ${scope}`, details);
  }

  /** Answers a SelfSubjectAccessReview. */
  review(review: Fields): Fields {
    const asked = (valueAt(review, 'spec.resourceAttributes') ?? {}) as Partial<Access>;
    return { ...review, status: { allowed: this.allows(asked) } };
  }

  /** Answers a SelfSubjectReview. */
  identify(review: Fields): Fields {
    return { ...review, status: { userInfo: { username: USER } } };
  }

  private allows(access: Partial<Access>): boolean {
    for (const denial of this.denials) {
      if (Object.entries(denial).every(([field, value]) => (access[field as keyof Access] ?? '') === value))
        return false;
    }
    return true;
  }
}
