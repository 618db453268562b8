// The board's entry point. A page comes empty, since a browser sends no key when it follows a link.

import { signIn } from "./account.js";
import { setCookie, toast } from "./dom.js";
import { keepUpToDate, refreshEveryTab } from "./page.js";

export { toast } from "./dom.js";
export { submit } from "./forms.js";
export { refresh } from "./page.js";
export { post } from "./requests.js";

function toggleHidden(rig) {
  const hidden = new Set(document.cookie.match(/(?:^|; )rig_hidden=([^;]+)/)?.[1].split("."));
  if (hidden.has(rig)) {
    hidden.delete(rig);
  } else {
    hidden.add(rig);
    toast(`${rig} is hidden. Show it again at the foot of the page.`);
  }
  setCookie("rig_hidden", [...hidden].join("."));
  refreshEveryTab();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-hide]");
  if (button && event.detail <= 1) toggleHidden(button.dataset.hide);
});

if (location.pathname === "/sign-in") signIn().then(keepUpToDate);
else keepUpToDate();
