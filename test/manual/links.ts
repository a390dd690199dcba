import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { didYouMean } from '../../shared/text/near-miss.ts';
import { MANUAL, type Page, readPage } from './pages.ts';

/** As GitHub makes them. */
function anchorsOf({ tokens }: Page) {
  const slugs = tokens.flatMap((token) =>
    token.type === 'heading'
      ? String(token.text)
          .replace(/\]\([^)]*\)/g, '')
          .toLowerCase()
          .replace(/[^\p{L}\p{N} _-]/gu, '')
          .replaceAll(' ', '-')
      : [],
  );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

/** Links to other sites are not followed. */
export function linksIn({ file, tokens }: Page) {
  return tokens.flatMap((token) => {
    if ((token.type !== 'link' && token.type !== 'image') || /^[a-z]+:/.test(token.href)) return [];
    const [path, anchor] = decodeURI(token.href).split('#');
    return { line: token.line, href: token.href, target: path ? posix.join(posix.dirname(file), path) : file, anchor };
  });
}

export function linkFaults(page: Page) {
  return linksIn(page).flatMap(({ line, href, target, anchor }) => {
    const start = `${page.file}:${line}: the link ${href} leads nowhere:`;
    if (target !== page.file && !existsSync(join(packageRoot(), target))) return `${start} there is no ${target}.`;
    if (!anchor || !target.endsWith('.md')) return [];
    const anchors = anchorsOf([page, ...MANUAL].find(({ file }) => file === target) ?? readPage(target));
    if (anchors.includes(anchor)) return [];
    return `${start} ${target} has no such heading.${didYouMean(anchor, anchors) || ` It has: ${anchors.join(', ')}.`}`;
  });
}
