// The server draws every page. This fetches the page again when the store changes, and alters only what differs.

const $ = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const KEY = "rig-key"; // Unlike a cookie, what is stored here reaches no other port.
const signed = (url, request) =>
  fetch(url, { ...request, headers: { ...request.headers, "X-Rig-Browser": localStorage.getItem(KEY) ?? "" } });
const get = (url) => signed(url, { cache: "no-store", signal: AbortSignal.timeout(20_000) });
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const atEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 24;
const toEnd = (box) => (box.scrollTop = box.scrollHeight);
const FIELDS = "textarea, input:not([type=hidden])";
const LOST = "Connection lost. Trying again…";
const SIGNED_OUT = "You are signed out, so this may be out of date. Run: rig web open";

// Updating in place

function keyed(parent) {
  const seen = new Map();
  return new Map([...parent.childNodes].map((node) => {
    const kind = node.getAttribute?.("id") ?? `${node.nodeName}.${node.classList?.[0]}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind} ${seen.get(kind)}`, node];
  }));
}

function morphChildren(parent, fresh) {
  const old = keyed(parent), wanted = keyed(fresh);
  for (const [key, node] of old) {
    if (wanted.has(key)) continue;
    const typedIn = node.querySelector && [node, ...all(FIELDS, node)].some((one) => one.matches(FIELDS) && one.value);
    if (typedIn) node.dataset.gone = "";
    else node.remove();
  }
  const kept = new Set([...old].filter(([key]) => !wanted.has(key)).map(([, node]) => node));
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
  if (!node.attributes) return void (node.data = next.data);
  const ours = (name) => ["open", "aria-busy", "data-reading"].includes(name);
  for (const name of node.getAttributeNames()) if (!ours(name) && !next.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (!ours(name) && node.getAttribute(name) !== value) node.setAttribute(name, value);
  if (!node.hasAttribute("data-own")) morphChildren(node, next);
}

function show(page) {
  const first = $("#signed-out"), focused = document.activeElement, tails = all("[data-tail]").filter(atEnd);
  document.title = page.title;
  for (const part of ["#nav", "#main"]) morphChildren($(part), $(part, page));
  // A card that has moved to another column is a new element.
  if (focused !== document.activeElement) document.getElementById(focused.id)?.focus({ preventScroll: true });
  tails.forEach(toEnd);
  const loaded = Promise.all(all("[data-load]").map(load));
  if (first) arrive(loaded);
}

// What a browser does by itself for a page that comes whole.
function arrive(loaded) {
  all("[data-tail]").forEach(toEnd);
  all("#terminal").forEach(watch);
  const returned = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const was = returned && Number(sessionStorage.getItem(location.pathname));
  if (was) loaded.then(() => scrollTo(0, was));
  else document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

// A diff costs a git process, so it is fetched only when its address changes.
async function load(box) {
  if (box.loaded === box.dataset.load) return;
  const url = (box.loaded = box.dataset.load);
  const html = await get(url).then((reply) => reply.ok && reply.text()).catch(() => false);
  if (html === false) box.loaded = null;
  else if (box.loaded === url) morphChildren(box, parse(html).body);
}

function link(trouble) {
  document.body.dataset.link = trouble ? "lost" : "live";
  if ($("#lost").textContent !== trouble) $("#lost").textContent = trouble;
}

// An address that is no page, such as the API's description.
function showText(text) {
  document.title = location.pathname;
  $("#main").replaceChildren(Object.assign(document.createElement("pre"), { className: "text", textContent: text }));
}

let refreshing = false, again = false;
async function refresh() {
  again = true;
  if (refreshing || document.hidden) return;
  for (refreshing = true; again; ) {
    again = false;
    const started = performance.now();
    try {
      const reply = await get(location.pathname + location.search), text = await reply.text(), page = parse(text);
      const isHtml = reply.headers.get("Content-Type")?.startsWith("text/html");
      if (reply.redirected) history.replaceState(null, "", reply.url);
      if (isHtml && $("#main", page) && reply.status < 500) show(page), link("");
      else if (reply.status === 401 && $("#signed-out")) $("#signed-out").hidden = false;
      else if (!isHtml && reply.status < 429 && reply.status !== 401) showText(text);
      else link(reply.status === 401 ? SIGNED_OUT : LOST);
    } catch {
      link(LOST);
    }
    // However busy the rigs are, a large page leaves the server most of its time.
    await sleep(Math.min(3000, 300 + 3 * (performance.now() - started)));
  }
  refreshing = false;
}

// Following the store. A browser allows six connections to a host, so one visible tab listens for all of them.

const tabs = new BroadcastChannel("rig");
const changed = () => (tabs.postMessage(""), refresh());
tabs.onmessage = refresh;

async function listen(signal) {
  while (!signal.aborted) {
    try {
      const reply = await signed("/api/events/stream", { signal }), reader = reply.body.getReader();
      do changed(); // For a heartbeat too: ages grow, and a repository that vanishes logs no event.
      while (reply.ok && !(await reader.read()).done);
    } catch {
      // The refresh that follows finds out what is wrong, and says so.
    }
    if (!signal.aborted) changed(), await sleep(2000);
  }
}

let listening;
function follow() {
  listening?.abort();
  if (document.hidden) return;
  const { signal } = (listening = new AbortController());
  refresh();
  if (navigator.locks) navigator.locks.request("rig-events", { signal }, () => listen(signal)).catch(() => {});
  else listen(signal); // Plain HTTP from another machine has no locks.
}

async function watch(terminal) {
  const reading = () => terminal.toggleAttribute("data-reading", !atEnd(terminal));
  terminal.addEventListener("scroll", reading);
  for (; ; await sleep(700)) {
    if (document.hidden || reading() || getSelection().toString() && terminal.contains(getSelection().anchorNode)) continue;
    const text = await get(terminal.dataset.source).then((reply) => reply.ok && reply.text()).catch(() => false);
    if (text !== false && text !== terminal.textContent && !reading()) (terminal.textContent = text), toEnd(terminal);
  }
}

// Acting

let toastTimer;
function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), 4000 + 50 * text.length);
}

async function post(url, fields) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  const reply = await signed(url, { ...request, signal: AbortSignal.timeout(60_000) }).catch(() => {
    throw new Error("rig did not answer, so this may not have been done. Look again once it is back.");
  });
  const body = await reply.json().catch(() => ({}));
  if (!reply.ok) throw new Error(body.error ?? `rig refused this (${reply.status}).`);
  return body;
}

function outcome(form, result) {
  if (result.not_running?.length) return `Not running, so no answer yet: ${result.not_running.join(", ")}`;
  if (result.unknown?.length) return `Said, but nobody here is called ${result.unknown.join(", ")}`;
  const waits = ["queued", "draft"].includes(result.state) && result.reason;
  return waits ? `${form.dataset.done}: ${waits}` : form.dataset.done ?? "";
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target, refusal = $(".refusal", form), fields = Object.fromEntries(new FormData(form));
  if (form.hasAttribute("aria-busy") || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const sent = all(FIELDS, form).map((field) => [field, field.value]);
  if (event.submitter?.value) fields.text = `${event.submitter.value} ${fields.text ?? ""}`.trim();
  form.setAttribute("aria-busy", "true");
  refusal?.replaceChildren();
  try {
    toast(outcome(form, await post(form.getAttribute("action"), fields)));
    // Whatever was typed while it was on its way stays.
    for (const [field, text] of sent) if (field.value.startsWith(text)) field.value = field.value.slice(text.length);
    for (const select of all("select", form)) select.selectedIndex = 0;
    form.closest("dialog")?.close();
    all(".posts").forEach(toEnd);
    offerMentions(form);
  } catch (error) {
    if (refusal) refusal.textContent = error.message;
    else toast(error.message);
  }
  form.removeAttribute("aria-busy");
  refresh();
});

function toggleHidden(rig) {
  const hidden = new Set(document.cookie.match(/(?:^|; )rig_hidden=([^;]+)/)?.[1].split("."));
  if (!hidden.delete(rig)) hidden.add(rig), toast(`${rig} is hidden. Show it again at the foot of the page.`);
  document.cookie = `rig_hidden=${[...hidden].join(".")}; path=/; max-age=31536000; samesite=strict`;
  changed();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // The second half of a double click would answer whichever ask has moved under the pointer.
  if (event.detail > 1) return event.preventDefault();
  const { hide, opens, closes, mention } = button.dataset;
  if (hide) toggleHidden(hide);
  if (opens) document.getElementById(opens).showModal();
  if (closes !== undefined) button.closest("dialog").close();
  if (mention) complete(button.form, mention);
});

// Mentions

const begun = (field) => field.value.slice(0, field.selectionStart).match(/(?:^|\s)@([\w-]*)$/)?.[1];

function offerMentions(form) {
  if (!form?.dataset.names) return;
  const word = begun($("textarea", form))?.toLowerCase();
  const fitting = form.dataset.names.split(" ").filter((name) => word !== undefined && name.toLowerCase().includes(word));
  fitting.sort((a, b) => b.startsWith(word) - a.startsWith(word));
  $("#mentions").replaceChildren(...fitting.slice(0, 12).map((name) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: `@${name}` });
    button.dataset.mention = name;
    return button;
  }));
}

function complete(form, name) {
  const field = $("textarea", form), end = field.selectionStart, word = begun(field);
  field.setRangeText(word === undefined ? ` @${name} ` : `${name} `, end - (word?.length ?? 0), end, "end");
  field.focus();
  offerMentions(form);
}

document.addEventListener("input", (event) => offerMentions(event.target.form));

document.addEventListener("keydown", (event) => {
  const { target: field, key } = event;
  if (!field.matches("textarea, input, select") || event.isComposing || event.shiftKey) return;
  const offered = $("[data-mention]", field.form), send = $("[data-default]", field.form);
  // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
  const plain = field.hasAttribute("data-enter") && matchMedia("(pointer: fine)").matches;
  if (offered && key === "Escape") $("#mentions").replaceChildren();
  else if (offered && (key === "Tab" || key === "Enter")) complete(field.form, offered.dataset.mention);
  else if (send && key === "Enter" && (plain || event.ctrlKey || event.metaKey)) field.form.requestSubmit(send);
  else return;
  event.preventDefault();
});

// Starting. The page has come empty, since a browser sends no key when it follows a link.

async function signIn() {
  try {
    localStorage.setItem(KEY, (await post("/sign-in", { code: new URLSearchParams(location.search).get("code") ?? "" })).key);
  } catch (error) {
    $("#why").textContent = error.message;
  }
  history.replaceState(null, "", "/");
}

if (location.pathname === "/sign-in") await signIn();
document.addEventListener("visibilitychange", follow);
addEventListener("offline", refresh);
addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, scrollY));
setInterval(refresh, 10_000); // A connection can die without closing.
follow();
