// The bar at the top: tabs, search, theme, and the keys that work everywhere.

import { findAll, h, icon, refill } from "./dom.js";
import { registered } from "./registry.js";
import { freshLink, go, link, nodeLink, route } from "./route.js";
import { completions } from "./search.js";
import { currentNode } from "./selection.js";

const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const COMPLETIONS = 8;
let typing = 0; // the timer of a search that waits for the next key

export function showBar() {
  const tabs = document.getElementById("tabs");
  /** @param {View} view */
  const tab = ({ name, label, flagged }) =>
    h(
      "a",
      { href: freshLink(name, name === "node" ? 0 : ""), "data-view": name },
      typeof label === "function" ? label() : label,
      flagged?.() && h("span.dot", { role: "img", "aria-label": "has a warning" }),
    );
  if (!tabs.firstChild)
    refill(
      tabs,
      registered("views")
        .filter(({ label }) => label)
        .map(tab),
    );
  for (const element of findAll(tabs, "a")) element.ariaCurrent = element.dataset.view === route.view ? "page" : null;
  if (search.value !== route.q && (document.activeElement !== search || !typing)) search.value = route.q;
}

function runSearch() {
  clearTimeout(typing);
  typing = 0;
  if (search.value === route.q) return;
  go(link({ view: "node", item: 0, own: "", q: search.value }), route.q !== "" && route.item === "0");
}

function onInput() {
  const words = completions(search.value);
  refill(
    document.getElementById("vocabulary"),
    words.slice(0, COMPLETIONS).map((value) => h("option", { value })),
  );
  clearTimeout(typing);
  typing = setTimeout(runSearch, 160);
}

/** The server has another port at each start, which a cookie outlasts. A file has no cookies, but it has storage. */
function rememberedTheme() {
  try {
    return /pictree-theme=(dark|light)/.exec(document.cookie)?.[1] ?? localStorage.getItem("pictree-theme");
  } catch {
    return null;
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  // biome-ignore lint/suspicious/noDocumentCookie: Safari has no cookie store on plain HTTP
  document.cookie = `pictree-theme=${dataset.theme}; path=/; max-age=${365 * 86_400}; samesite=strict`;
  try {
    localStorage.setItem("pictree-theme", dataset.theme);
  } catch {} // a browser may deny storage
}

/**
 * Among the groups, whatever is typed outside a field goes into the search box.
 * @param {On<KeyboardEvent>} event
 */
function onKey(event) {
  const busy = event.target.matches("input, textarea, select") || document.querySelector("dialog[open]");
  if (busy || event.ctrlKey || event.metaKey || event.defaultPrevented) return;
  const exploring = route.view === "node" && !document.querySelector(".picking");
  if (event.altKey) {
    if (event.key === "ArrowUp" && exploring && currentNode().parent) go(nodeLink(currentNode().parent));
  } else if (event.key === "/" || (exploring && /^[\p{L}\p{N}]$/u.test(event.key))) {
    if (event.key === "/") event.preventDefault();
    search.focus();
    search.select();
  }
}

export function startBar() {
  if (rememberedTheme()) document.documentElement.dataset.theme = rememberedTheme();
  search.addEventListener("input", onInput);
  search.addEventListener("keydown", (event) => event.key === "Enter" && runSearch());
  refill(document.getElementById("theme"), icon("theme")).addEventListener("click", switchTheme);
  document.getElementById("skip").addEventListener("click", () => document.getElementById("main").focus());
  document.addEventListener("keydown", onKey);
}
