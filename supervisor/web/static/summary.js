// Telling rig that the user has looked at the summary. A tab that is only left open is no look.

import { all } from "./dom.js";
import { postOnce } from "./requests.js";

const PAUSE = 60_000; // Between two reports.
let reportedAt = -Infinity;

function reportLook() {
  const summaries = all("[data-looks]");
  if (document.hidden || !summaries.length || Date.now() - reportedAt < PAUSE) return;
  reportedAt = Date.now();
  for (const { dataset } of summaries) {
    // If this is lost, the next summary only begins earlier.
    postOnce(dataset.looks, { until: Number(dataset.until) }).catch(() => {});
  }
}

for (const sign of ["pointerdown", "pointermove", "keydown", "wheel"]) {
  addEventListener(sign, reportLook, { passive: true });
}
