// Line icons on a 16 by 16 grid.
import { h } from '../core/dom.js';

const RING = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2';

const PATHS = {
  good: 'M3 8.5l3.5 3.5L13 4.5',
  bad: 'M4 4l8 8M12 4l-8 8',
  stopped: 'M4 4h8v8H4z',
  active: 'M5 3.5v9L12.5 8z',
  waiting: `${RING}M8 5v3l2 1.5`,
  retrying: 'M13 8a5 5 0 1 1-1.6-3.7L13 6M13 2.5V6H9.5',
  over: `${RING}M4 12l8-8`,
  overview: 'M2.5 2.5h4v6h-4zM9.5 2.5h4v3h-4zM2.5 11.5h4v2h-4zM9.5 8.5h4v5h-4z',
  runs: 'M2 4h6M5 8h7M9 12h5',
  failures: 'M8 2.5l6 11H2zM8 7v2.5M8 11.5v.1',
  trials: 'M6 2h4M6.5 2v4.5L3 13.5h10L9.5 6.5V2M5 10h6',
  jobs: 'M2 3h12v10H2zM5 6.5L7 8l-2 1.5M8.5 10H11',
  actors: 'M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6',
  tasks: 'M2 4.5l1.5 1.5L6 3M9 4.5h5M2 11.5L3.5 13 6 10M9 11.5h5',
  datasets: 'M3 4c0-2.5 10-2.5 10 0S3 6.5 3 4v8c0 2.5 10 2.5 10 0V4M3 8c0 2.5 10 2.5 10 0',
  logs: 'M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4',
  nodes: 'M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.1M4.5 11.25h.1',
  placement_groups: 'M2 5V2h3M11 2h3v3M14 11v3h-3M5 14H2v-3M6 6h4v4H6z',
  clusters: 'M6 2h4v4H6zM2 10h4v4H2zM10 10h4v4h-4zM8 6v2M4 10V8h8v2',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5L14 14',
  download: 'M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10',
  terminal: 'M3 4.5L6.5 8 3 11.5M8.5 12H13',
  info: `${RING}M8 7.5V11M8 5.2v.1`,
  usage: 'M2.5 13.5h11M4.5 11V8M8 11V3M11.5 11V6',
  webhooks: 'M3 11.5l1-2V6.5a4 4 0 0 1 8 0v3l1 2zM6.5 14h3',
  tokens: 'M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M7.7 8.3L13 3M11 5l2 2',
  stalled: 'M5.5 3.5v9M10.5 3.5v9',
  plus: 'M3 8h10M8 3v10',
  minus: 'M3 8h10',
  left: 'M10 3.5L5.5 8l4.5 4.5',
  right: 'M6 3.5L10.5 8 6 12.5',
  widen: 'M2 8h12M5 5L2 8l3 3M11 5l3 3-3 3',
  external: 'M7 3H3v10h10V9M10 2.5h3.5V6M13.5 2.5L8 8',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return h(
    'svg.icon',
    { viewBox: '0 0 16 16', 'aria-hidden': 'true' },
    h('path', { d: PATHS[name] }),
  );
}
