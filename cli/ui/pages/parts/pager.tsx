import type { VNode } from 'preact';
import { useLocation } from 'preact-iso';
import { PAGE_SIZE } from '../../api.ts';
import { withQuery } from '../data/address.ts';

export function Pager({ total }: { total: number }): VNode | null {
  const { path, query } = useLocation();
  const [page, last] = [Number(query.page) || 1, Math.max(1, Math.ceil(total / PAGE_SIZE))];
  if (page === 1 && last === 1) return null;
  const link = (to: number, words: string): VNode => (
    <a class="button" href={withQuery(path, { ...query, page: to })}>
      {words}
    </a>
  );
  return (
    <nav class="pager" aria-label="Pages">
      <span>
        Page {page} of {last}
      </span>
      {page > 1 && link(Math.min(page - 1, last), 'Previous')}
      {page < last && link(page + 1, 'Next')}
    </nav>
  );
}
