// Sending forms to the API, as JSON. A form may have:
//   data-method    another method than POST
//   data-afresh    the page shows its effect, so once that is seen, sending it again is a new request
//   data-confirm   a question to put first
//   data-done      what to say once it is done
//   data-then      an address to go to afterwards

import { $, TEXT_FIELDS, all, toast } from "./dom.js";
import { clearSent, draftOf, nameOf } from "./drafts.js";
import { offerMentions, takeKey } from "./mentions.js";
import { refresh } from "./page.js";
import { post } from "./requests.js";
import { toEnd } from "./tails.js";

function outcome(form, result) {
  const warnings = [];
  if (result.unknown?.length) warnings.push(`Said, but nobody is called ${result.unknown.join(", ")}.`);
  if (result.not_running?.length) warnings.push(`Not running: ${result.not_running.join(", ")}. The post waits for them.`);
  if (warnings.length) return warnings.join(" ");
  const waits = ["queued", "draft"].includes(result.state) && result.reason;
  return waits ? `${form.dataset.done}: ${waits}` : (form.dataset.done ?? "");
}

// Send these fields for a form, and show how that went. Return the reply, or undefined if nothing was done.
export async function submit(form, fields) {
  if (form.hasAttribute("aria-busy")) return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const refusal = $(".refusal", form);
  const source = nameOf(form);
  const sent = draftOf(form);
  const isButton = !$(TEXT_FIELDS, form);
  const how = { method: form.dataset.method, source, canLapse: isButton || form.hasAttribute("data-afresh") };
  const wording = form.cloneNode(); // An update may turn Stop into Start before the reply comes.
  form.setAttribute("aria-busy", "true");
  refusal?.replaceChildren();
  let result;
  try {
    result = await post(form.getAttribute("action"), fields, how);
  } catch (error) {
    if (refusal?.isConnected) refusal.textContent = error.message;
    else toast(error.message);
    if (isButton) form.reset(); // A choice that was not made must not stay on show.
    form.removeAttribute("aria-busy");
    refresh();
    return;
  }
  toast(outcome(wording, result));
  clearSent(form, sent, source);
  form.closest("dialog")?.close();
  all(".posts").forEach(toEnd);
  offerMentions(form);
  if (form.dataset.then) history.pushState(null, "", form.dataset.then);
  const shown = refresh();
  // An emptied form cannot be sent again. Any other could, until the page shows what it did.
  if (form.checkValidity()) await shown;
  form.removeAttribute("aria-busy");
  return result;
}

// On the window, so that another script's listener comes first, and can take a form over with `preventDefault`.
addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  event.preventDefault();
  const form = event.target;
  const fields = Object.fromEntries(new FormData(form));
  if (form.getAttribute("method") !== "post") {
    location.assign(`${form.getAttribute("action") ?? location.pathname}?${new URLSearchParams(fields)}`);
    return;
  }
  for (const field of all("input[type=number]", form)) fields[field.name] = field.valueAsNumber;
  if (event.submitter?.value) fields.text = `${event.submitter.value} ${fields.text ?? ""}`.trim();
  submit(form, fields);
});

addEventListener("popstate", refresh);

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // The second half of a double click would answer whichever ask has moved under the pointer.
  if (event.detail > 1) {
    event.preventDefault();
    return;
  }
  if (button.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  if (button.dataset.closes !== undefined) button.closest("dialog").close();
});

function isSendKey(event) {
  // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
  const sendsByItself = event.target.hasAttribute("data-enter") && matchMedia("(pointer: fine)").matches;
  return event.key === "Enter" && (sendsByItself || event.ctrlKey || event.metaKey);
}

document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (!field.form || !field.matches("textarea, input, select") || event.isComposing || event.shiftKey) return;
  const send = $("[data-default]", field.form);
  if (takeKey(field, event.key)) {
    event.preventDefault();
  } else if (send && isSendKey(event)) {
    event.preventDefault();
    field.form.requestSubmit(send);
  }
});
