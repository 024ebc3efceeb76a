// Forms and buttons that change something on the server.
import { act, outcomeOf } from '../core/actions.js';
import { h } from '../core/dom.js';
import { command } from './controls.js';

/**
 * @param {string} name of the action, and of its button
 * @param {(values: FormData) => Promise<unknown>} submit
 * @param {...Child} fields
 */
export function form(name, submit, ...fields) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    act(name, async () => {
      const result = await submit(new FormData(element));
      element.reset();
      return result;
    });
  }
  return h(
    'form.entry',
    { onsubmit, autocomplete: 'off', 'data-key': name },
    fields,
    h('div.entry-end', h('button.button.primary', name), refusal(name)),
  );
}

/**
 * The values that were filled in.
 * @param {FormData} values
 * @param {...string} names
 */
export function filled(values, ...names) {
  const pairs = names.map((name) => [name, `${values.get(name) ?? ''}`.trim()]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {import('../core/dom.js').Attributes} attributes
 */
export function textField(label, name, attributes = {}) {
  return h('label.field', { 'data-key': name }, label, h('input', { name, ...attributes }));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {[value: string, text: string][]} choices
 */
export function choiceField(label, name, choices) {
  const options = choices.map(([value, text]) => h('option', { value }, text));
  return h('label.field', { 'data-key': name }, label, h('select', { name }, options));
}

/**
 * @param {string} label
 * @param {import('../core/dom.js').Attributes} attributes
 */
export function tickField(label, attributes) {
  return h('label.tick-field', h('input', { type: 'checkbox', ...attributes }), label);
}

/**
 * @param {{text: string, label: string, action: string, question?: string}} button
 *   `label` is for a screen reader; with a `question`, the reader must agree first
 * @param {() => Promise<unknown>} work
 */
export function actionButton({ text, label, action, question }, work) {
  const onclick = () => (!question || confirm(question)) && act(action, work);
  return h('button.button', { onclick, 'aria-label': label, 'data-key': text }, text);
}

/**
 * Why the server refused the action, if it did.
 * @param {string} action
 */
export function refusal(action) {
  const { error } = outcomeOf(action);
  return error && h('p.refusal.bad', { role: 'alert' }, error);
}

/**
 * @param {string} title
 * @param {string} secret
 */
export function secretCard(title, secret) {
  return h(
    'section.card.secret',
    { role: 'alert', 'data-key': 'secret' },
    h('p', h('strong', title), ' Copy it now, since it is never shown again.'),
    command(secret),
  );
}
