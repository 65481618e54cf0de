// The Filter menu, and the chips of the filters in force.

import { h, icon, refill } from "./dom.js";
import { number } from "./format.js";
import { registered } from "./registry.js";
import { link, route } from "./route.js";
import { selection } from "./selection.js";
import { thumbnail } from "./thumbnails.js";

/**
 * An entry of the menu, which makes `changes` to the address and would leave `pictures`.
 * @param {string} text @param {Changes} changes @param {Picture[]} pictures
 */
export function filterOption(text, changes, pictures) {
  const covers = pictures.slice(0, 3).map((picture) => thumbnail(picture));
  return h(
    "a.option",
    { href: link(changes) },
    h("span.covers", null, covers),
    h("span.name", null, text),
    h("span.count", null, number(pictures.length)),
  );
}

/** @param {Picture[]} pictures @param {AbortSignal} signal */
export function filterMenu(pictures, signal) {
  const filters = registered("filters").filter(({ options }) => options);
  if (!filters.length) return null;
  const list = h("div.options");
  const fill = () => {
    refill(
      list,
      filters.map(({ options }) => options(pictures)),
    );
    if (!list.firstChild) list.append(h("p.empty", null, "There is nothing more to filter these pictures by."));
  };
  const summary = h("summary.button", { title: "Filter the pictures" }, icon("filter"), h("span", null, "Filter"));
  /** @type {HTMLDetailsElement} */
  const menu = h("details.menu", { ontoggle: () => menu.open && fill() }, summary, list);
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    summary.focus();
  });
  /** @param {On<MouseEvent>} event */
  const closeFromOutside = (event) => {
    if (!menu.contains(event.target)) menu.open = false;
  };
  document.addEventListener("pointerdown", closeFromOutside, { signal });
  return menu;
}

export function activeFilters() {
  /** @param {{ name: string, text: string, without: string }} condition */
  const chip = ({ name, text, without }) =>
    h(
      "a.chip.active",
      { href: link({ [name]: without }), "aria-label": `Remove filter: ${text}` },
      h("span.name", null, text),
      icon("close"),
    );
  const own = route.own
    ? [{ name: "own", text: route.own === "subject" ? "In no subject" : "In no subgroup", without: "" }]
    : [];
  const conditions = [...own, ...selection().conditions];
  return conditions.length > 0 && h("div.chips", null, conditions.map(chip));
}
