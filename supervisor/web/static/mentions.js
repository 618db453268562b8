// Completing an @mention in a form that lists the names in `data-names`.

import { $, element } from "./dom.js";

const MOST_OFFERED = 12;

// Return the part of a name that is before the caret, if one has been begun.
function begun(field) {
  return field.value.slice(0, field.selectionStart).match(/(?<![\w@`\\])@([\w-]*)$/)?.[1];
}

// `data-whole-names` has all that can be mentioned, such as `builder` for every builder. Such a word comes first, so
// that completing it never narrows a group to one seat.
function fitting(form, word) {
  const names = form.dataset.names.split(" ").filter((name) => name.includes(word));
  names.sort((a, b) => b.startsWith(word) - a.startsWith(word));
  const whole = form.dataset.wholeNames.split(" ").filter((name) => name && name === word);
  return [...new Set([...whole, ...names])].slice(0, MOST_OFFERED);
}

export function offerMentions(form) {
  if (!form?.dataset.names) return;
  const word = begun($("textarea", form))?.toLowerCase();
  const names = word === undefined ? [] : fitting(form, word);
  const buttons = names.map((name) => {
    const button = element("button", { type: "button", textContent: `@${name}` });
    button.dataset.mention = name;
    return button;
  });
  $("#mentions").replaceChildren(...buttons);
}

function complete(form, name) {
  const field = $("textarea", form);
  const end = field.selectionStart;
  const word = begun(field);
  field.setRangeText(word === undefined ? ` @${name} ` : `${name} `, end - (word?.length ?? 0), end, "end");
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

// Act on a key if it is meant for the names on offer, and say whether it was.
export function takeKey(field, key) {
  const first = $("[data-mention]", field.form)?.dataset.mention;
  if (!first) return false;
  const word = begun(field)?.toLowerCase();
  if (key === "Escape") {
    $("#mentions").replaceChildren();
    return true;
  }
  if (word !== undefined && (key === "Tab" || (key === "Enter" && word !== first))) {
    complete(field.form, first);
    return true;
  }
  return false;
}

document.addEventListener("input", (event) => offerMentions(event.target.form));
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-mention]");
  if (button && event.detail <= 1) complete(button.form, button.dataset.mention);
});
