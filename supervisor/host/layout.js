// Run in a page by browser.py. Returns what is visibly wrong with its layout, in words.
() => {
  const SLACK = 2, MOST = 5, MAX_PIECES = 4000;
  const faults = { overflow: [], clipped: [], overlapping: [] };
  const quote = (node) => JSON.stringify(node.textContent.trim().replace(/\s+/g, " ").slice(0, 40));
  const note = (kind, text) => faults[kind].length < MOST && !faults[kind].includes(text) && faults[kind].push(text);
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth + 1) {
    note("overflow", `the page is ${root.scrollWidth}px wide and scrolls sideways`);
  }

  // What is left of a line once its ancestors have cut it, and whether one cut it with no sign that there is more.
  const visiblePart = (line, element) => {
    let { left, right, top, bottom } = line, cut = false, reachable = false;
    // Glyphs reach beyond a tight line height, so some loss above and below is only empty space.
    const tall = line.height * 0.3;
    for (let parent = element; parent; parent = parent.parentElement) {
      const style = getComputedStyle(parent), box = parent.getBoundingClientRect();
      if (style.overflowX === "visible" || style.display === "inline" || style.display === "contents") continue;
      const page = parent === root || parent === document.body;
      if (!page && (box.width <= 1 || box.height <= 1)) return null; // For screen readers, or collapsed.
      const hides = (overflow) => overflow === "hidden" || overflow === "clip";
      const signalled = style.textOverflow === "ellipsis" || (style.webkitLineClamp || "none") !== "none";
      const sideways = left < box.left - SLACK || right > box.right + SLACK;
      const upright = !page && (top < box.top - tall || bottom > box.bottom + tall);
      cut ||= !signalled && !reachable && ((sideways && hides(style.overflowX)) || (upright && hides(style.overflowY)));
      reachable ||= !hides(style.overflowX) && !hides(style.overflowY);
      [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
      if (!page) [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
      if (style.position === "fixed") break;
    }
    return { left, right, top, bottom, cut, shown: right > left && bottom > top };
  };

  const pieces = [], walker = document.createTreeWalker(document.body ?? root, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()) && pieces.length < MAX_PIECES; ) {
    const element = node.parentElement;
    if (!node.textContent.trim() || !element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    const range = document.createRange();
    range.selectNodeContents(node);
    const parts = [...range.getClientRects()].map((line) => visiblePart(line, element)).filter(Boolean);
    // Text that is wholly out of sight, like a carousel's next slide, is hidden rather than clipped.
    if (parts.some((part) => part.shown) && parts.some((part) => part.cut)) note("clipped", `${quote(node)} is cut off`);
    pieces.push(...parts.filter((part) => part.shown).map((part) => ({ ...part, node, element })));
  }

  // Text under an opaque menu or dialog is covered, not collided with.
  const covered = (a, b, x, y) => {
    window.scrollTo({ left: Math.max(0, x - innerWidth / 2), top: Math.max(0, y - innerHeight / 2), behavior: "instant" });
    const stack = document.elementsFromPoint(x - scrollX, y - scrollY);
    const [upper, lower] = [stack.indexOf(a.element), stack.indexOf(b.element)].sort((m, n) => m - n);
    window.scrollTo({ left: 0, top: 0, behavior: "instant" });
    return upper < 0 || stack.slice(upper, lower).some((one) => getComputedStyle(one).backgroundColor.startsWith("rgb("));
  };
  pieces.sort((a, b) => a.top - b.top);
  pieces.forEach((a, index) => {
    for (let next = index + 1; next < pieces.length && pieces[next].top < a.bottom; next++) {
      const b = pieces[next];
      const left = Math.max(a.left, b.left), width = Math.min(a.right, b.right) - left;
      const height = Math.min(a.bottom, b.bottom) - b.top, lower = Math.min(a.bottom - a.top, b.bottom - b.top);
      if (a.node === b.node || width <= 2 * SLACK || height <= lower / 2 || faults.overlapping.length >= MOST) continue;
      if (!covered(a, b, left + width / 2, b.top + height / 2)) note("overlapping", `${quote(a.node)} overlaps ${quote(b.node)}`);
    }
  });
  return Object.values(faults).flat();
}
