// One picture, large, in a dialog over whatever view is open.

import { model, originalOf, sizeOf } from "./data.js";
import { find, focused, h, icon, refill, segmented } from "./dom.js";
import { number } from "./format.js";
import { registered } from "./registry.js";
import { go, link, readRoute } from "./route.js";
import { browsing, describe, thumbnail } from "./thumbnails.js";

const SHOWN_BY_BROWSERS = /\.(jpe?g|png|webp|gif|bmp|avif)$/i;
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("viewer"));
/** @type {{ mode: string, originals: boolean }} */
const preferences = { mode: null, originals: null };
/** @type {Picture} */
let current = null;
let openedInPage = false;

function leave() {
  if (openedInPage) history.back();
  else location.replace(link({}));
  openedInPage = false;
}

/** @param {number} offset */
function stepBy(offset) {
  const index = browsing.pictures.indexOf(current);
  const picture = index < 0 ? undefined : browsing.pictures[index + offset];
  if (picture !== undefined) go(link({ picture }), true);
}

/** If an edit has dropped the open picture, put the next one of its list in the address. */
export function skipDropped() {
  if (!model.dropped[current]) return;
  /** @param {Picture} picture */
  const remains = (picture) => !model.dropped[picture];
  const later = browsing.pictures.slice(browsing.pictures.indexOf(current) + 1);
  const picture = later.find(remains) ?? browsing.pictures.findLast(remains) ?? "";
  history.replaceState(history.state, "", link({ picture }));
  readRoute();
}

/** @param {string} name @param {string} label @param {(event: MouseEvent) => unknown} onclick */
function iconButton(name, label, onclick, disabled = false) {
  const attributes = {
    type: "button",
    "aria-label": label,
    title: label,
    "data-key": name,
    "aria-disabled": disabled && "true",
    onclick,
  };
  return h("button.button.quiet.square", attributes, icon(name));
}

/** @param {Picture} picture */
function header(picture) {
  const index = browsing.pictures.indexOf(picture);
  const stepping = index >= 0 && browsing.pictures.length > 1;
  return h(
    "header",
    null,
    h("h2", { id: "viewer-title", title: model.files[picture] }, model.files[picture]),
    stepping && [
      h("span.count", null, `${number(index + 1)} of ${number(browsing.pictures.length)}`),
      iconButton("left", "Previous picture", () => stepBy(-1), index === 0),
      iconButton("right", "Next picture", () => stepBy(1), index === browsing.pictures.length - 1),
    ],
    iconButton("close", "Close", leave),
  );
}

/** @param {Picture} picture */
function tellUnreadable(picture) {
  const cause = model.served
    ? "has moved or changed. Run pictree relink or pictree sync to find it again."
    : "is not where it was, or this browser cannot show it. Run pictree relink if it has moved; pictree serve shows any format.";
  dialog.querySelector(".stage > .note")?.remove();
  dialog.querySelector(".stage")?.append(h("p.note", { role: "alert" }, `${model.files[picture]} ${cause}`));
}

/**
 * A report reads originals only on request, since one that was moved or mailed has none beside it.
 * @param {Picture} picture @param {HTMLElement} frame
 */
function fullSizeButton(picture, frame) {
  const title = "Read the full picture from disk in place of the thumbnail";
  const element = h("button.button", { type: "button", title }, "Full size");
  const apply = () => {
    element.setAttribute("aria-pressed", String(preferences.originals));
    frame.querySelector(".original")?.remove();
    if (!preferences.originals) return;
    /** @param {On<Event>} event */
    const onerror = ({ target }) => {
      if (target.isConnected) tellUnreadable(picture);
      target.remove();
    };
    frame.firstChild.after(h("img.thumb.original", { src: originalOf(picture), alt: "", onerror }));
  };
  element.addEventListener("click", () => {
    preferences.originals = !preferences.originals;
    apply();
  });
  preferences.originals ??= Boolean(model.served);
  apply();
  return element;
}

/**
 * A browser says nothing of a link to a file that is gone, so the file is tried first.
 * @param {Picture} picture
 */
function originalLink(picture) {
  const href = originalOf(picture);
  /** @param {On<MouseEvent>} event */
  const onclick = (event) => {
    const onload = () => window.open(href, "_blank", "noreferrer");
    const shown = model.served || SHOWN_BY_BROWSERS.test(href);
    if (shown) event.preventDefault();
    h("img", { src: href, onload: shown && onload, onerror: () => tellUnreadable(picture) });
  };
  return h("a.button", { href, target: "_blank", rel: "noreferrer", onclick }, icon("open"), "Original");
}

/** @param {Picture} picture @param {(Drawing & { name: string })[]} overlays */
function stage(picture, overlays) {
  const [width, height] = sizeOf(picture);
  const original = originalOf(picture);
  const style = {
    "--ratio": width / height,
    "--width": `${Math.max(width, 400 * Math.min(1, width / height), Math.min(4 * width, 640))}px`,
  };
  const frame = h(
    "div.picture",
    { style },
    thumbnail(picture, describe(picture)),
    overlays.map(({ drawing }) => drawing),
  );
  /** @param {string} mode */
  const show = (mode) => {
    frame.dataset.mode = mode;
    for (const { name, drawing } of overlays) drawing.classList.toggle("off", name !== mode);
  };
  /** @param {string} mode */
  const choose = (mode) => {
    preferences.mode = mode;
    show(mode);
  };
  const choices = { plain: "Picture", ...Object.fromEntries(overlays.map(({ name, label }) => [name, label])) };
  const asked = overlays.find(({ first }) => first)?.name ?? preferences.mode ?? (model.served ? "plain" : "regions");
  show(asked in choices ? asked : "plain");
  const tools = [
    overlays.length > 0 && segmented("Overlay", choices, frame.dataset.mode, choose),
    original && [
      h("span.count", null, `${width} × ${height}`),
      (model.served || location.protocol === "file:") && fullSizeButton(picture, frame),
      originalLink(picture),
    ],
  ];
  return h("div.stage", null, h("div.canvas", null, frame), h("div.tools", null, tools));
}

/**
 * Open `picture`, or close the dialog for null. `inPage` says that going back returns to the view underneath.
 * @param {Picture} picture @param {boolean} inPage
 */
export async function showPicture(picture, inPage = false) {
  if (current === null) openedInPage = inPage;
  current = picture;
  if (picture === null) {
    dialog.close();
    dialog.replaceChildren();
    return;
  }
  browsing.pictures = browsing.pictures.filter((other) => !model.dropped[other]);
  const drawn = registered("overlays")
    .filter(({ name }) => name !== "regions" || !model.hasMoved?.(picture))
    .map(async ({ name, draw }) => ({ name, ...(await draw(picture)) }));
  const overlays = (await Promise.all(drawn)).filter(({ drawing }) => drawing);
  if (current !== picture) return;
  const key = dialog.contains(document.activeElement) && focused().dataset.key;
  const parts = [...overlays.map(({ section }) => ({ rank: 20, draw: () => section })), ...registered("panels")].sort(
    (a, b) => a.rank - b.rank,
  );
  const panel = h(
    "div.panel",
    null,
    parts.map(({ draw }) => draw(picture)),
  );
  const body = h("div.body", { tabindex: -1, autofocus: true }, stage(picture, overlays), panel.firstChild && panel);
  refill(dialog, header(picture), body);
  if (document.querySelector(".picker[open]") && dialog.open) return;
  if (!dialog.open) dialog.showModal();
  (find(dialog, `[data-key="${key}"]`) ?? body).focus();
}

export function startViewer() {
  dialog.addEventListener("cancel", (event) => {
    event.preventDefault();
    leave();
  });
  dialog.addEventListener("close", () => current !== null && !dialog.open && leave());
  dialog.addEventListener("click", (/** @type {On<MouseEvent>} */ event) => {
    if (event.target === dialog) leave();
    const shot = event.target.closest("a.shot");
    if (!shot || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault(); // one entry in the history for the whole visit, so that going back closes the dialog
    go(shot.getAttribute("href"), true);
  });
  document.addEventListener("keydown", (/** @type {On<KeyboardEvent>} */ event) => {
    if (current === null || document.querySelector(".picker[open]")) return;
    if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
    if (event.key === "ArrowLeft") stepBy(-1);
    if (event.key === "ArrowRight") stepBy(1);
    if (event.key.toLowerCase() !== "r") return;
    const modes = ".stage .segmented";
    (find(dialog, `${modes} [aria-pressed="true"] + *`) ?? find(dialog, `${modes} > *`))?.click();
  });
}
