import type { Shape } from '@podrace/timeline';
import { h } from 'preact';
import type { ComponentChild } from 'preact';

export function element({ tag, attributes, children }: Shape): ComponentChild {
  return h(tag, attributes, typeof children === 'string' ? children : children?.map(element));
}
