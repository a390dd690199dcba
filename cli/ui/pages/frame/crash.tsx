import type { ComponentChildren, VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { Notice } from '../parts/notice.tsx';
import { View } from '../parts/view.tsx';

/** A page that fails to draw would otherwise go on showing the past. */
export function CatchCrash({ children }: { children: ComponentChildren }): VNode {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (!error) return <>{children}</>;
  return (
    <main class="door">
      <View title="This page cannot be shown">
        <Notice tone="bad">{error instanceof Error ? error.message : 'It failed while it was drawn.'}</Notice>
        <a href="/" target="_top">
          Load the console again
        </a>
      </View>
    </main>
  );
}
