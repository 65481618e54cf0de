// Thumbnails, crops of them, and links that open a picture.

import { model, nodeOf, ownWords, servedAddress, sizeOf } from "./data.js";
import { h, placed } from "./dom.js";
import { link } from "./route.js";
import { embedded } from "./unpack.js";

const chunks = new Map();
const CONTEXT = 2.6; // a crop's side, in sides of its patch

/** The list that the picture last opened was part of, which the viewer steps through, and the list of the view. */
/** @type {{ pictures: Picture[], shown: Picture[] }} */
export const browsing = { pictures: [], shown: [] };

/** @param {Picture} picture */
export function thumbnailOf(picture) {
  if (model.served) return model.folder[picture] < 0 ? null : servedAddress("thumbnail", picture);
  const chunk = Math.floor(picture / model.chunk);
  if (!chunks.has(chunk)) chunks.set(chunk, embedded(`thumbnails-${chunk}`).split("\n"));
  const data = chunks.get(chunk)[picture % model.chunk];
  return data ? `data:image/jpeg;base64,${data.startsWith("/9j/") ? "" : model.thumbnailTables}${data}` : null;
}

/** @param {Picture} picture */
export function describe(picture) {
  const words = ownWords(picture).slice(0, 6).join(", ") || (nodeOf(picture).source && nodeOf(picture).name);
  return words ? `${model.files[picture]}: ${words}` : model.files[picture];
}

/**
 * A picture's thumbnail, or its name where it has none. Leave `alt` empty where text beside it says enough.
 * @param {Picture} picture
 */
export function thumbnail(picture, alt = "") {
  const src = thumbnailOf(picture);
  if (src) return h("img.thumb", { src, alt, draggable: "false" });
  const name = model.files[picture].split("/").pop();
  return h(
    "span.thumb.blank",
    alt ? { role: "img", "aria-label": alt } : { "aria-hidden": "true" },
    h("span", null, name),
  );
}

/**
 * A link to `picture`; `among` is its list, or a function that gives the list.
 * @param {Picture} picture @param {Picture[] | (() => Picture[])} among @param {Content[]} content
 */
export function pictureLink(picture, among, ...content) {
  const onclick = () => {
    browsing.pictures = typeof among === "function" ? among() : among;
  };
  const attributes = { href: link({ picture }), title: model.files[picture], "data-picture": picture, onclick };
  return h("a.shot", attributes, content.length ? content : thumbnail(picture, describe(picture)));
}

/**
 * A square of the picture around a patch, which is outlined. The box is in thousandths of the picture.
 * @param {number[]} crop
 */
export function crop([picture, ...box]) {
  const [width, height] = sizeOf(picture);
  const [x, y, w, tall] = box.map((edge, i) => (edge / 1000) * (i % 2 ? height : width));
  const side = Math.min(CONTEXT * Math.sqrt(w * tall), width, height);
  const left = Math.max(0, Math.min(width - side, x + w / 2 - side / 2));
  const top = Math.max(0, Math.min(height - side, y + tall / 2 - side / 2));
  /** @param {HTMLElement} element @param {Box} edges */
  const place = (element, edges) => placed(element, edges, 100 / side, "%");
  return h(
    "span.crop",
    null,
    place(thumbnail(picture, `Part of ${model.files[picture]}`), { left: -left, top: -top, width, height }),
    place(h("span.patch"), { left: x - left, top: y - top, width: w, height: tall }),
  );
}
