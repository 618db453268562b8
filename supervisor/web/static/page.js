// The server draws every page. This fetches the page again when the store changes.

import { $, all, element, setCookie, sleep } from "./dom.js";
import { morphChildren } from "./morph.js";
import { forgetOvertaken, get, signed } from "./requests.js";
import { followEnd, isReading, toEnd } from "./tails.js";
import { watch } from "./terminal.js";

const LOST = "Connection lost. Trying again…";
const SIGNED_OUT = "You are signed out, so this may be out of date. Run: rig web open";
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const address = () => location.pathname + location.search;

let hasArrived = false;

function show(page) {
  const focused = document.activeElement;
  const following = all("[data-tail]").filter((box) => !isReading(box));
  document.title = page.title;
  for (const part of ["#nav", "#account", "#main"]) morphChildren($(part), $(part, page));
  // A card that has moved to another column is a new element.
  if (focused !== document.activeElement) document.getElementById(focused.id)?.focus({ preventScroll: true });
  following.forEach(toEnd);
  all("[data-tail]").forEach(followEnd);
  all("#terminal").forEach(watch);
  forgetOvertaken();
  const loaded = Promise.all(all("[data-load]").map(load));
  if (!hasArrived) arrive(loaded);
}

// What a browser does by itself for a page that comes whole.
function arrive(loaded) {
  hasArrived = true;
  const room = $("[data-room]")?.dataset.room;
  if (room) setCookie("rig_room", room);
  const hasReturned = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const scrolled = hasReturned && Number(sessionStorage.getItem(address()));
  if (scrolled) loaded.then(() => scrollTo(0, scrolled));
  else document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

// A diff costs a git process, so it is fetched only when its address changes.
async function load(box) {
  const url = box.dataset.load;
  if (box.loaded === url) return;
  box.loaded = url;
  const html = await get(url).then((reply) => reply.ok && reply.text()).catch(() => false);
  if (html === false) box.loaded = null;
  else if (box.loaded === url) morphChildren(box, parse(html).body);
}

function showConnection(trouble) {
  document.body.dataset.link = trouble ? "lost" : "live";
  if ($("#lost").textContent !== trouble) $("#lost").textContent = trouble;
}

// An address that is no page, such as the API's description.
function showText(text) {
  document.title = location.pathname;
  $("#main").replaceChildren(element("pre", { className: "text", textContent: text }));
}

async function fetchAndShow() {
  const reply = await get(address());
  const text = await reply.text();
  const page = reply.headers.get("Content-Type")?.startsWith("text/html") ? parse(text) : null;
  if (reply.redirected) history.replaceState(null, "", reply.url);
  if (reply.status === 401) {
    if ($("#signed-out")) $("#signed-out").hidden = false;
    else showConnection(SIGNED_OUT);
  } else if (page && $("#main", page) && reply.status < 500) {
    show(page);
    showConnection("");
  } else if (!page && reply.status < 429) {
    showText(text);
  } else {
    showConnection(LOST);
  }
}

let nextRefresh = null; // The one that has been asked for, and has not begun.
let rested = Promise.resolve();

// Fetch the page again. The promise settles when a fetch that began after this call has ended.
export function refresh() {
  if (document.hidden) return Promise.resolve();
  if (nextRefresh) return nextRefresh;
  let started;
  nextRefresh = rested.then(() => {
    nextRefresh = null;
    started = performance.now();
    return fetchAndShow().catch(() => showConnection(LOST));
  });
  // However busy the rigs are, a large page leaves the server most of its time.
  rested = nextRefresh.then(() => sleep(Math.min(3000, 300 + 3 * (performance.now() - started))));
  return nextRefresh;
}

// A browser allows six connections to a host, so one visible tab listens for all of them.
const tabs = new BroadcastChannel("rig");

export function refreshEveryTab() {
  tabs.postMessage("");
  refresh();
}

async function listen(signal) {
  while (!signal.aborted) {
    try {
      const reply = await signed("/api/events/stream", { signal });
      const reader = reply.body.getReader();
      do refreshEveryTab(); // For a heartbeat too: ages grow, and a repository that vanishes logs no event.
      while (reply.ok && !(await reader.read()).done);
    } catch {
      // The refresh that follows finds out what is wrong, and says so.
    }
    if (signal.aborted) return;
    refreshEveryTab();
    await sleep(2000);
  }
}

let listening;

function followStore() {
  listening?.abort();
  if (document.hidden) return;
  listening = new AbortController();
  const { signal } = listening;
  refresh();
  if (navigator.locks) navigator.locks.request("rig-events", { signal }, () => listen(signal)).catch(() => {});
  else listen(signal); // Plain HTTP from another machine has no locks.
}

export function keepUpToDate() {
  tabs.onmessage = refresh; // No sooner, or it would draw the sign-in page again over the reason for a refusal.
  document.addEventListener("visibilitychange", followStore);
  addEventListener("offline", refresh);
  addEventListener("pagehide", () => sessionStorage.setItem(address(), scrollY));
  setInterval(refresh, 10_000); // A connection can die without closing.
  followStore();
}
