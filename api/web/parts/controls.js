// Controls. Each changes the URL, and the page follows.
import { anyOf, curlCommand, download } from '../core/api.js';
import { h, target } from '../core/dom.js';
import { number } from '../core/format.js';
import { currentRoute, hrefWith } from '../core/route.js';
import { MOST_METRICS } from '../model/choices.js';
import { PERIODS } from '../model/periods.js';
import { textBlock } from './frames.js';
import { icon } from './icons.js';

const TYPING_PAUSE_MS = 250;
let typingTimer = 0;
let searched = currentRoute().query.q ?? '';

// Patching leaves a field alone while it is typed in, but Back must still reach it.
addEventListener('hashchange', () => {
  const { q = '' } = currentRoute().query;
  if (q === searched) return;
  searched = q;
  clearTimeout(typingTimer);
  const input = document.activeElement;
  if (input instanceof HTMLInputElement && input.type === 'search') input.value = q;
});

/** @param {string} label */
export function searchBox(label) {
  /** @param {Event} event */
  function oninput(event) {
    const input = target(event);
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => {
      if (!input.isConnected) return;
      searched = input.value.trim();
      const href = hrefWith({ q: searched || null });
      // A search is one step in the history, however it was typed.
      if (currentRoute().query.q) location.replace(href);
      else location.assign(href);
    }, TYPING_PAUSE_MS);
  }
  const value = currentRoute().query.q ?? '';
  return h(
    'label.search',
    icon('search'),
    h('input', { type: 'search', value, placeholder: label, 'aria-label': label, oninput }),
  );
}

/**
 * @param {string} label
 * @param {string} parameter
 * @param {[value: string, text: string][]} choices the value '' stands for no parameter
 */
export function dropdown(label, parameter, choices) {
  const current = currentRoute().query[parameter] ?? '';
  const all = choices.some(([value]) => value === current)
    ? choices
    : [...choices, [current, current]];
  return h(
    'select',
    {
      'aria-label': label,
      'data-key': parameter,
      onchange: (event) => location.assign(hrefWith({ [parameter]: target(event).value || null })),
    },
    all.map(([value, text]) => h('option', { value, selected: value === current }, text)),
  );
}

/**
 * @param {string} label
 * @param {string} parameter
 * @param {[value: string, text: string][]} choices
 * @param {string} current
 * @param {Query} also what else a choice changes
 */
export function segments(label, parameter, choices, current, also = {}) {
  return h(
    'div.segments',
    { role: 'group', 'aria-label': label },
    choices.map(([value, text]) =>
      h(
        'a',
        {
          href: hrefWith({ [parameter]: value, ...also }),
          'aria-current': value === current && 'true',
        },
        text,
      ),
    ),
  );
}

/**
 * The metrics that are shown, each of which can be removed, and a menu of the others.
 * @param {string[]} names
 * @param {string[]} chosen
 * @param {(name: string) => Query} without what else the removal of one changes
 */
export function metricPicker(names, chosen, without = () => ({})) {
  const others = names.filter((name) => !chosen.includes(name));
  /** @param {Event} event */
  function onchange(event) {
    location.assign(hrefWith({ metric: anyOf(...chosen, target(event).value) }));
  }
  /** @param {string} name */
  function chip(name) {
    const metric = anyOf(...chosen.filter((each) => each !== name));
    return h(
      'a.chip.chosen',
      {
        href: hrefWith({ metric, ...without(name) }),
        'aria-label': `Hide ${name}`,
        'data-key': `metric ${name}`,
      },
      h('span.clipped', name),
      icon('bad'),
    );
  }
  return [
    chosen.map(chip),
    others.length > 0 &&
      h(
        'select',
        {
          'aria-label': 'Add a metric',
          'data-key': 'metric',
          disabled: chosen.length >= MOST_METRICS,
          onchange,
        },
        h('option', { value: '' }, 'Add a metric'),
        others.map((name) => h('option', { value: name }, name)),
      ),
  ];
}

/**
 * The page of some rows that a parameter asks for, and the way to the others.
 * @template T
 * @param {T[]} all
 * @param {number} size
 * @param {string} parameter
 */
export function pageOf(all, size, parameter) {
  const pages = Math.ceil(all.length / size);
  const asked = Math.floor(Number(currentRoute().query[parameter])) || 1;
  const page = Math.max(Math.min(asked, pages), 1);
  const pager = h(
    'div.card-foot',
    h('span.muted', `Page ${number(page)} of ${number(pages)}`),
    h(
      'div.actions',
      buttonLink('Previous', page > 1 && hrefWith({ [parameter]: page - 1 })),
      buttonLink('Next', page < pages && hrefWith({ [parameter]: page + 1 })),
    ),
  );
  return { rows: all.slice((page - 1) * size, page * size), pager: pages > 1 && pager };
}

/** @param {number} days */
export function periodPicker(days) {
  return segments(
    'Period',
    'days',
    PERIODS.map((each) => [`${each}`, `${each} days`]),
    `${days}`,
    { month: null },
  );
}

/**
 * A link that looks like a button, and is disabled with no address.
 * @param {string} text
 * @param {string | false | null | undefined} href
 */
export function buttonLink(text, href) {
  return h(
    'a.button',
    {
      href,
      role: !href && 'link',
      tabindex: !href && -1,
      'aria-disabled': !href && 'true',
      'data-key': text,
    },
    text,
  );
}

/** @param {string} text */
export function command(text) {
  /** @param {Event} event */
  async function copy(event) {
    const button = target(event);
    getSelection()?.selectAllChildren(/** @type {Element} */ (button.previousElementSibling));
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Selected'; // plain HTTP has no clipboard, but for localhost
    }
  }
  return h('div.command', textBlock(text), h('button.button', { onclick: copy }, 'Copy'));
}

/**
 * @param {string} label
 * @param {string} text
 */
export function copyButton(label, text) {
  /** @param {Event} event */
  async function onclick(event) {
    const button = target(event);
    await navigator.clipboard.writeText(text);
    button.textContent = 'Copied';
  }
  return isSecureContext && h('button.quiet', { onclick }, label);
}

/**
 * @param {string} text
 * @param {string} url
 * @param {string} fileName
 * @param {string} [label] for a screen reader, if the text says too little
 */
export function downloadButton(text, url, fileName, label) {
  const forgetFailure = () => document.querySelector('.download-failure')?.remove();
  /** @param {Event} event */
  function onclick(event) {
    const button = target(event);
    download(url, fileName).then(forgetFailure, (error) => {
      forgetFailure();
      const text = `The download failed. ${error.message}`;
      button.after(h('span.download-failure.refusal.bad', { role: 'alert' }, text));
    });
  }
  return h('button.button', { onclick, 'aria-label': label }, icon('download'), text);
}

/** @param {string} url */
export function curlButton(url) {
  return h(
    'details.popover',
    h('summary.quiet', { title: 'This request as a curl command' }, icon('terminal'), 'curl'),
    h('div.popover-body', command(curlCommand(url))),
  );
}
