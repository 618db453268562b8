// Comments on lines of a row's diff. Each is kept in this tab until they are all sent together.

import { $, all, element } from "./dom.js";
import { submit } from "./forms.js";

const LINE = ".takes-comments [data-line]";
const slot = () => `line comments ${location.pathname}`;
const load = () => JSON.parse(sessionStorage.getItem(slot()) ?? "[]");
const isWritten = (comment) => comment.text.trim() !== "";

let extending = null; // The id of the comment whose range the next click ends.
let caret = null; // Where the user was typing, for when a new diff takes the box away.

function save(comments) {
  sessionStorage.setItem(slot(), JSON.stringify(comments));
  draw();
}

// Where lines are

const sideOf = (line) => (line.matches(".removed") ? "old" : "new");

function placeOf(lines) {
  const [first, last] = [lines[0], lines.at(-1)];
  const present = lines.filter((line) => sideOf(line) === "new");
  const numbers = (present.length ? present : lines).map((line) => line.dataset.line);
  const span = numbers.length > 1 ? `lines ${numbers[0]}–${numbers.at(-1)}` : `line ${numbers[0]}`;
  return {
    label: present.length ? span : `removed ${span}`,
    where: {
      commit: first.closest("[data-commit]").dataset.commit,
      path: first.closest("[data-path]").dataset.path,
      line: Number(first.dataset.line),
      side: sideOf(first),
      end_line: Number(last.dataset.line),
      end_side: sideOf(last),
    },
  };
}

function between(one, other) {
  const lines = all("[data-line]", one.parentElement);
  const ends = [lines.indexOf(one), lines.indexOf(other)];
  return lines.slice(Math.min(...ends), Math.max(...ends) + 1);
}

// Return the lines of a comment. There are none if the page shows another commit by now.
function linesOf({ where }) {
  const patch = $("#diff [data-commit]");
  if (patch?.dataset.commit !== where.commit) return [];
  const file = all("[data-path]", patch).find((each) => each.dataset.path === where.path);
  const find = (number, side) => file && all(`[data-line="${number}"]`, file).find((line) => sideOf(line) === side);
  const first = find(where.line, where.side);
  const last = find(where.end_line, where.end_side);
  return first && last ? between(first, last) : [];
}

// Drawing

function newBox(comment) {
  const box = element("section", { id: comment.id, className: "line-comment" });
  const field = element("textarea", { id: `${comment.id}-text`, rows: 2, defaultValue: comment.text });
  field.placeholder = "Your comment. It is kept here until you send them all.";
  const range = element("button", { type: "button", className: "quiet range" });
  const remove = element("button", { type: "button", className: "quiet remove", textContent: "Remove" });
  const head = element("p", { className: "buttons" });
  head.append(element("b"), range, remove);
  box.append(head, field);
  return box;
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function drawComment(comment, lines) {
  const box = document.getElementById(comment.id) ?? newBox(comment);
  const { path, commit } = comment.where;
  const title = lines.length ? `On ${comment.label}` : `On ${path}, ${comment.label}, at ${commit.slice(0, 7)}`;
  setText($("b", box), title);
  setText($(".range", box), extending === comment.id ? "Choose the other end…" : "More lines");
  $("textarea", box).ariaLabel = `Comment on ${path}, ${comment.label}`;
  if (!lines.length) {
    if (box.parentElement !== $("#elsewhere")) $("#elsewhere").append(box);
  } else if (lineAbove(box) !== lines.at(-1)) {
    lines.at(-1).after(box);
  }
}

function lineAbove(box) {
  let above = box.previousElementSibling;
  while (above?.matches(".line-comment")) above = above.previousElementSibling;
  return above;
}

function drawCount(count) {
  const bar = $("#unsent");
  if (count && !bar.firstChild) {
    const send = element("button", { className: "primary", textContent: "Send comments" });
    send.setAttribute("form", "say");
    bar.append(element("span"), send);
  }
  if (count) setText(bar.firstChild, `${count} unsent ${count > 1 ? "comments" : "comment"} on lines`);
  else if (bar.firstChild) bar.replaceChildren();
}

// Make the page agree with what is stored. It changes only what differs, since it runs after each change of the page.
function draw() {
  if (!$("#say") || !$("#unsent")) return;
  const comments = load();
  const chosen = new Set();
  for (const box of all(".line-comment")) {
    if (!comments.some((comment) => comment.id === box.id)) box.remove();
  }
  for (const comment of comments) {
    const lines = linesOf(comment);
    drawComment(comment, lines);
    lines.forEach((line) => chosen.add(line));
  }
  for (const line of new Set([...all("#diff .chosen"), ...chosen])) line.classList.toggle("chosen", chosen.has(line));
  drawCount(comments.filter(isWritten).length);
  if (caret && !caret.field.isConnected) resumeTyping();
}

function resumeTyping() {
  const { field, at } = caret;
  caret = null;
  document.getElementById(field.id)?.focus();
  document.getElementById(field.id)?.setSelectionRange(at, at);
}

// Choosing lines

function extend(comments, id, line) {
  const comment = comments.find((each) => each.id === id);
  const lines = comment ? linesOf(comment) : [];
  if (lines[0]?.parentElement !== line.parentElement) return null;
  const isAbove = line.compareDocumentPosition(lines[0]) & Node.DOCUMENT_POSITION_FOLLOWING;
  return Object.assign(comment, placeOf(between(isAbove ? lines.at(-1) : lines[0], line)));
}

function choose(line, isShifted) {
  const comments = load();
  const id = extending ?? (isShifted ? comments.at(-1)?.id : null);
  const isOnLine = (comment) => linesOf(comment).at(-1) === line;
  const fresh = { id: `comment-${crypto.getRandomValues(new Uint32Array(1))}`, text: "", ...placeOf([line]) };
  const comment = extend(comments, id, line) ?? comments.find(isOnLine) ?? fresh;
  extending = null;
  save([...comments.filter((other) => other !== comment && isWritten(other)), comment]);
  $(`#${comment.id} textarea`).focus();
}

function remove(id) {
  save(load().filter((comment) => comment.id !== id));
}

// Shift and a click would select the text between the lines.
document.addEventListener("mousedown", (event) => {
  if (event.shiftKey && event.target.matches(LINE)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const box = target.closest(".line-comment");
  const isCopying = !getSelection().isCollapsed && !event.shiftKey;
  if (target.matches(LINE) && !isCopying) {
    choose(target, event.shiftKey);
  } else if (box && target.matches(".remove")) {
    remove(box.id);
  } else if (box && target.matches(".range")) {
    extending = extending === box.id ? null : box.id;
    draw();
  }
});

// From the diff itself, Enter goes to its first line. The arrows then move, and Enter chooses.
function focusNear(line, step) {
  const lines = all(LINE);
  const next = lines[line ? lines.indexOf(line) + step : 0];
  next?.setAttribute("tabindex", "-1");
  next?.focus();
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const box = target.closest(".line-comment");
  if (target.matches(".takes-comments #diff") && key === "Enter") focusNear(null, 0);
  else if (target.matches(LINE) && key === "ArrowDown") focusNear(target, 1);
  else if (target.matches(LINE) && key === "ArrowUp") focusNear(target, -1);
  else if (target.matches(LINE) && key === "Enter") choose(target, event.shiftKey);
  else if (box && !target.form && key === "Enter" && (event.ctrlKey || event.metaKey)) $("#say").requestSubmit();
  else if (box && key === "Escape") focusNear(lineAbove(box), 0);
  else return;
  event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  const box = target.closest(".line-comment");
  if (!box) return;
  target.defaultValue = target.value; // Or an update would keep an old diff on the page, for the sake of this text.
  caret = { field: target, at: target.selectionStart };
  save(load().map((comment) => (comment.id === box.id ? { ...comment, text: target.value } : comment)));
});

document.addEventListener("focusin", ({ target }) => {
  if (target !== caret?.field) caret = null;
});

// Send the form's own comment and those on lines, as one request. What is typed meanwhile stays.
export async function sendComments(form) {
  const sent = load().filter(isWritten);
  const lines = sent.map(({ where, text }) => ({ ...where, text }));
  const isSent = (comment) => sent.some(({ id, text }) => id === comment.id && text === comment.text);
  const result = await submit(form, { text: form.elements.text.value, lines });
  if (result) save(load().filter((comment) => isWritten(comment) && !isSent(comment)));
  else $(".refusal", form).scrollIntoView({ block: "nearest" });
}

new MutationObserver(draw).observe($("#main"), { childList: true, subtree: true });
