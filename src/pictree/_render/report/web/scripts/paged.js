// A long list that grows as its end comes near.

import { h } from "./dom.js";

const PAGE = 24;

/** @param {`${"div" | "dl"}.${string}`} selector @param {any[]} items @param {(item: any) => Node} draw @param {AbortSignal} signal */
export function paged(selector, items, draw, signal) {
  const list = h(selector);
  const more = h("button.button.more", { type: "button", onclick: extend }, "Show more");
  const end = h("span", { tabindex: -1 });
  const onclick = () => end.focus({ preventScroll: true });
  const skip = h("button.button.skip", { type: "button", onclick }, "Skip this list");
  const observer = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && extend(), {
    rootMargin: "600px",
  });

  function extend() {
    list.append(...items.slice(list.childElementCount, list.childElementCount + PAGE).map(draw));
    more.hidden = list.childElementCount === items.length;
    observer.disconnect(); // observing afresh reports the button again if it is still in sight
    if (!more.hidden) observer.observe(more);
  }

  signal.addEventListener("abort", () => observer.disconnect());
  extend();
  return [skip, list, more, end];
}
