// Making a part of the page like a fresh copy of it, by altering only what differs.

import { TEXT_FIELDS, all } from "./dom.js";

const OWN_ATTRIBUTES = ["open", "aria-busy", "data-reading"]; // The browser or the script sets these.

function keyed(parent) {
  const counts = new Map();
  const nodes = new Map();
  for (const node of parent.childNodes) {
    const kind = node.getAttribute?.("id") ?? `${node.nodeName}.${node.classList?.[0]}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    nodes.set(`${kind} ${counts.get(kind)}`, node);
  }
  return nodes;
}

function isTypedIn(node) {
  if (!(node instanceof Element)) return false;
  const fields = node.matches(TEXT_FIELDS) ? [node] : all(TEXT_FIELDS, node);
  return fields.some((field) => field.value && field.value !== field.defaultValue);
}

export function morphChildren(parent, fresh) {
  const old = keyed(parent);
  const wanted = keyed(fresh);
  const kept = new Set();
  for (const [key, node] of old) {
    if (wanted.has(key)) continue;
    if (isTypedIn(node)) {
      node.dataset.gone = "";
      kept.add(node);
    } else {
      node.remove();
    }
  }
  let place = parent.firstChild;
  for (const [key, next] of wanted) {
    while (kept.has(place)) place = place.nextSibling;
    const node = old.get(key) ?? next;
    // Moving an element takes its focus and closes its dialog, so the others move around that one.
    if (node === place || node.contains(document.activeElement)) place = node.nextSibling;
    else parent.insertBefore(node, place);
    if (node !== next) morph(node, next);
  }
}

function morph(node, next) {
  if (node.isEqualNode(next)) return;
  if (!node.attributes) {
    node.data = next.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!OWN_ATTRIBUTES.includes(name) && !next.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (!OWN_ATTRIBUTES.includes(name) && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (!node.hasAttribute("data-own")) morphChildren(node, next);
}
