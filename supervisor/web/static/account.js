// Signing in and out.

import { $, toast } from "./dom.js";
import { BROWSER_KEY, postOnce } from "./requests.js";

const signOuts = new BroadcastChannel("rig-sign-out");

export async function signIn() {
  const code = new URLSearchParams(location.search).get("code") ?? "";
  try {
    const { key } = await postOnce("/sign-in", { code });
    localStorage.setItem(BROWSER_KEY, key);
  } catch (error) {
    $("#why").textContent = error.message;
  }
  history.replaceState(null, "", "/");
}

// Nothing of the rigs stays in a tab, on its screen or among its drafts.
function leave() {
  sessionStorage.clear();
  location.replace("/");
}

async function signOut() {
  try {
    await postOnce("/sign-out", {});
  } catch {
    toast("rig did not answer, so you may still be signed in. Try again.");
    return;
  }
  localStorage.removeItem(BROWSER_KEY);
  signOuts.postMessage("");
  leave();
}

signOuts.onmessage = leave;
addEventListener("pageshow", (event) => {
  // The Back button can bring back a page as it was.
  if (event.persisted && !localStorage.getItem(BROWSER_KEY)) leave();
});
document.addEventListener("click", (event) => {
  if (event.target.closest("#sign-out")) signOut();
});
