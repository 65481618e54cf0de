// What the modules add to the page. Every module is loaded, and registers its parts as it loads, before `model` is
// filled. Parts of a kind are shown in the order of their `rank`, and only while `when()` holds, if they have one.

/** @typedef {{ views: View, filters: Filter, overlays: Overlay, sections: Section, panels: Panel }} Kinds */
/** @type {{ [K in keyof Kinds]: Map<string, Kinds[K]> }} */
const parts = { views: new Map(), filters: new Map(), overlays: new Map(), sections: new Map(), panels: new Map() };

/**
 * A tab at `#/name/item`, if it has a `label`. `flagged()` puts a warning on it, and `parameters` names what else the
 * view keeps in the address.
 * @param {View} view
 */
export const addView = (view) => parts.views.set(view.name, view);

/**
 * A filter of the pictures, kept in the address as `name=value`. `options` gives its entries for the Filter menu.
 * @param {Filter} filter
 */
export const addFilter = (filter) => parts.filters.set(filter.name, filter);

/**
 * A drawing over the open picture. Its section goes in the panel, and `first` shows it whichever was chosen before.
 * @param {Overlay} overlay
 */
export const addOverlay = (overlay) => parts.overlays.set(overlay.name, overlay);

/**
 * A part of a node's page. The mosaic has rank 30, and the grid 90.
 * @param {Section} section
 */
export const addSection = (section) => parts.sections.set(section.name, section);

/**
 * A part of the panel beside the open picture.
 * @param {Panel} panel
 */
export const addPanel = (panel) => parts.panels.set(panel.name, panel);

/** @template {keyof Kinds} K @param {K} kind @returns {Kinds[K][]} */
export function registered(kind) {
  return [...parts[kind].values()].filter((part) => part.when?.() ?? true).sort((a, b) => a.rank - b.rank);
}
