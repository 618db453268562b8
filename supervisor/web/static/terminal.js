// A seat's terminal.

import { $, element, sleep } from "./dom.js";
import { get } from "./requests.js";
import { isReading, toEnd } from "./tails.js";

const watched = new WeakSet();

function isPaused(terminal) {
  const selection = getSelection();
  return isReading(terminal) || (selection.toString() !== "" && terminal.contains(selection.anchorNode));
}

// A pane is larger than its box here. With a status line on its last row, the box would show only that and blank rows.
// And on a phone, each rule across the pane would wrap into several.
const SURPLUS = /((?<=\n{3})\n+|─{30,})/;

function shortened(part) {
  if (part.startsWith("\n")) return element("span", { hidden: true, textContent: part });
  return element("span", { className: "rule", textContent: part });
}

function draw(terminal, text) {
  terminal.replaceChildren(...text.split(SURPLUS).map((part, index) => (index % 2 ? shortened(part) : part)));
  toEnd(terminal);
}

async function update(terminal) {
  const reply = await get(terminal.dataset.source);
  if (!reply.ok) throw new Error(reply.statusText);
  const text = await reply.text();
  const isLive = reply.headers.get("X-Rig-Terminal") === "live";
  $("#following").textContent = isLive ? "live, read-only" : "not running: its last output";
  if (text !== terminal.textContent && !isPaused(terminal)) draw(terminal, text);
}

export async function watch(terminal) {
  if (watched.has(terminal)) return;
  watched.add(terminal);
  while (terminal.isConnected) {
    if (!document.hidden && !isPaused(terminal)) {
      await update(terminal).catch(() => $("#following")?.replaceChildren("cannot be read now"));
    }
    await sleep(700);
  }
}
