// The forms of a row's page that send more than what is typed in them.

import { $, element, toast } from "./dom.js";
import { draftOf } from "./drafts.js";
import { submit } from "./forms.js";
import { sendComments } from "./line_comments.js";
import { get } from "./requests.js";

const numbersIn = (text) => text.match(/\d+/g)?.map(Number) ?? [];

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.value ? field.valueAsNumber : null;
  if (field.dataset.list === "numbers") return numbersIn(field.value);
  if (field.dataset.list === "lines") return field.value.split("\n").filter((line) => line.trim());
  return field.value;
}

// Only what was changed is sent, so that an edit never undoes what somebody else has changed meanwhile.
function sendChanges(form) {
  const names = Object.keys(draftOf(form)).map((slot) => slot.split("=")[0]);
  if (!names.length) {
    form.closest("dialog").close();
    toast("Nothing was changed");
    return;
  }
  submit(form, Object.fromEntries(names.map((name) => [name, valueOf(form.elements[name])])));
}

// What depends on a row costs git some work to find, so it is fetched only when the user asks.
async function previewRevert() {
  const box = $("#revert-preview");
  box.replaceChildren(element("p", { className: "muted", textContent: "Looking for what depends on it…" }));
  const reply = await get(box.dataset.source).catch(() => null);
  if (reply?.ok) {
    box.replaceChildren(...new DOMParser().parseFromString(await reply.text(), "text/html").body.children);
    return;
  }
  const error = await reply?.json().then((body) => body.error, () => null);
  box.replaceChildren(element("p", { className: "bad", textContent: error ?? "rig did not answer. Try again." }));
}

async function sendRevert(form) {
  const shown = $("[data-shown]", form)?.dataset.shown;
  if (!shown) {
    $(".refusal", form).textContent = "Nothing was done, as no row is shown above that would be taken out.";
    return;
  }
  const result = await submit(form, { reason: form.elements.reason.value.trim() || null, shown: numbersIn(shown) });
  if (!result && form.closest("dialog").open) previewRevert();
}

function senderOf(form) {
  if (form.matches("#say")) return sendComments;
  if (form.matches("[data-changes]")) return sendChanges;
  if (form.matches("#revert form")) return sendRevert;
  if (form.matches("[data-after]")) return () => submit(form, { after: numbersIn(form.dataset.after) });
  return null;
}

document.addEventListener("submit", (event) => {
  const send = senderOf(event.target);
  if (!send) return;
  event.preventDefault();
  send(event.target);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#revert-button")) previewRevert();
});
