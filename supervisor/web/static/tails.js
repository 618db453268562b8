// Boxes that stay at their end as they grow, such as a terminal or a room, until the user scrolls back.

const sizes = new WeakMap(); // As last laid out.
const sizeOf = (box) => `${box.clientWidth} ${box.clientHeight}`;
const isAtEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 24;

export function toEnd(box) {
  box.scrollTop = box.scrollHeight;
  box.removeAttribute("data-reading");
}

// Say whether the user has scrolled back. A box that has only changed size, as when a phone turns, still follows.
export function isReading(box) {
  if (sizes.get(box) === sizeOf(box)) box.toggleAttribute("data-reading", !isAtEnd(box));
  return box.hasAttribute("data-reading");
}

const resizes = new ResizeObserver((entries) => {
  for (const { target: box } of entries) {
    sizes.set(box, sizeOf(box));
    if (!box.hasAttribute("data-reading") || isAtEnd(box)) toEnd(box);
  }
});

export function followEnd(box) {
  if (sizes.has(box)) return;
  sizes.set(box, sizeOf(box));
  resizes.observe(box);
  box.addEventListener("scroll", () => isReading(box));
  toEnd(box);
}
