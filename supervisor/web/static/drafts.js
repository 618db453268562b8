// What has been entered in a form is kept, in this tab, until it is sent.

import { $, TEXT_FIELDS, all } from "./dom.js";

const FIELDS = ":is(textarea, select, input:not([type=hidden], [type=file], [type=password]))[name]";
const restored = new WeakSet();

// Return a name for a form that is the same after a reload.
export function nameOf(form) {
  return `${location.pathname} ${form.closest("[id]").getAttribute("id")} ${form.getAttribute("action")}`;
}

const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
const slotOf = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);

function isChanged(field) {
  if (isTicked(field)) return field.checked !== field.defaultChecked;
  if (field.matches("select")) return field.value !== ($("[selected]", field) ?? field.options[0])?.value;
  return field.value !== field.defaultValue;
}

// Only the changed fields are kept, so that an old draft does not undo what others have edited since.
export function draftOf(form) {
  const changed = all(FIELDS, form).filter(isChanged);
  return Object.fromEntries(changed.map((field) => [slotOf(field), isTicked(field) ? field.checked : field.value]));
}

function fill(form, draft) {
  for (const field of all(FIELDS, form)) {
    const value = draft[slotOf(field)];
    if (value === undefined) continue;
    if (isTicked(field)) field.checked = value;
    else field.value = value;
  }
}

function save(form) {
  const draft = draftOf(form);
  if (Object.keys(draft).length) sessionStorage.setItem(`draft ${nameOf(form)}`, JSON.stringify(draft));
  else sessionStorage.removeItem(`draft ${nameOf(form)}`);
}

// Empty a form that has been sent. Whatever was entered while it was on its way stays.
export function clearSent(form, sent, name) {
  const left = draftOf(form);
  for (const field of all(FIELDS, form)) {
    const slot = slotOf(field);
    const wasAddedTo = field.defaultValue === "" && typeof sent[slot] === "string" && field.value.startsWith(sent[slot]);
    if (left[slot] === sent[slot]) delete left[slot];
    else if (wasAddedTo) left[slot] = field.value.slice(sent[slot].length);
  }
  form.reset();
  fill(form, left);
  sessionStorage.removeItem(`draft ${name}`);
  if (form.isConnected && hasDrafts(form)) save(form);
}

// A search has its words in the page's address. A form that is only a choice shows how things stand.
const hasDrafts = (form) => form?.getAttribute("method") === "post" && $(TEXT_FIELDS, form);

function restoreAll() {
  for (const form of all("form").filter(hasDrafts)) {
    if (restored.has(form)) continue;
    restored.add(form);
    fill(form, JSON.parse(sessionStorage.getItem(`draft ${nameOf(form)}`) ?? "{}"));
  }
}

document.addEventListener("input", ({ target }) => {
  if (hasDrafts(target.form)) save(target.form);
});
new MutationObserver(restoreAll).observe($("#main"), { childList: true, subtree: true });
restoreAll();
