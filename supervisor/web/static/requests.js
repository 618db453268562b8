// Talking to the server. A change carries an idempotency key, so that sending it again never acts twice.

import { all } from "./dom.js";
import { nameOf } from "./drafts.js";

export const BROWSER_KEY = "rig-key"; // Unlike a cookie, what is stored here reaches no other port.
const UNCONFIRMED = "rig-unconfirmed";
const NO_ANSWER = "rig did not answer, so this may not have been done. Try again: it will not be done twice.";
const SIGNED_OUT = "You are signed out, so nothing was sent. To sign in again, run: rig web open";

export function signed(url, request) {
  const headers = { ...request.headers, "X-Rig-Browser": localStorage.getItem(BROWSER_KEY) ?? "" };
  return fetch(url, { ...request, headers });
}

export function get(url) {
  return signed(url, { cache: "no-store", signal: AbortSignal.timeout(20_000) });
}

// The changes that were sent and have not succeeded, by where each came from. They outlast a reload.
function unconfirmed() {
  return JSON.parse(sessionStorage.getItem(UNCONFIRMED) ?? "{}");
}

function saveUnconfirmed(changes) {
  sessionStorage.setItem(UNCONFIRMED, JSON.stringify(changes));
}

// `crypto.randomUUID` and `crypto.subtle` are missing on plain HTTP from another machine.
function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

function keyFor(source, content, lapsesOn) {
  const changes = unconfirmed();
  if (changes[source]?.content !== content) {
    changes[source] = { content, lapsesOn, key: newKey() };
    saveUnconfirmed(changes);
  }
  return changes[source].key;
}

function forget(source) {
  const changes = unconfirmed();
  delete changes[source];
  saveUnconfirmed(changes);
}

const isStillOffered = (form) => !form.hasAttribute("data-afresh") || form.closest("dialog[open]");

// Once Stop has turned into Start, the next Stop is a new request, although it has the same content.
// So is the next Hold, once the user has closed its dialog and the page has shown how the row stands.
export function forgetOvertaken() {
  const offered = new Set(all("form").filter(isStillOffered).map(nameOf));
  for (const [source, { lapsesOn }] of Object.entries(unconfirmed())) {
    if (lapsesOn === location.pathname && !offered.has(source)) forget(source);
  }
}

async function send(url, method, body, headers) {
  const request = { method, body, headers: { "Content-Type": "application/json", ...headers } };
  const reply = await signed(url, { ...request, signal: AbortSignal.timeout(60_000) }).catch(() => null);
  if (!reply) throw new Error(NO_ANSWER);
  const result = await reply.json().catch(() => null);
  if (reply.ok && result !== null) return result;
  if (reply.status === 401 && url.startsWith("/api/")) throw new Error(SIGNED_OUT);
  if (result?.error) throw new Error(result.error);
  // Half a reply, or a proxy's own page.
  throw new Error(reply.ok || reply.status >= 500 ? NO_ANSWER : `This was refused (${reply.status}).`);
}

// Send a change, and return the reply. If it fails, throw an error that is worded for the user.
// `source` tells apart the forms that have one address. If it `canLapse`, `forgetOvertaken` may drop its key.
export async function post(url, fields, { method = "POST", source = url, canLapse = false } = {}) {
  const body = JSON.stringify(fields);
  const key = keyFor(source, `${method} ${url} ${body}`, canLapse ? location.pathname : null);
  const result = await send(url, method, body, { "Idempotency-Key": key });
  forget(source);
  return result;
}

// Signing in and out change nothing in a rig, and a sign-in code is not to be stored.
export function postOnce(url, fields) {
  return send(url, "POST", JSON.stringify(fields), {});
}
