// Maps to lay over a picture, as `overlays.py` stores them, and the spotlight that draws one.

import { model, sizeOf } from "./data.js";
import { h } from "./dom.js";
import { thumbnail, thumbnailOf } from "./thumbnails.js";
import { embedded, inflate } from "./unpack.js";

export const [SMALL, LARGE] = [48, 384]; // the sides of a shade, in pixels
const VEIL = [24, 29, 40];
const LINE = [255, 226, 92];

/**
 * A picture's `regions` and `heat`: each has a `width`, a `height` and a list of `maps`, or is null.
 * @param {Picture} picture
 */
export async function mapsOf(picture) {
  const chunk = thumbnailOf(picture) && embedded(`overlays-${Math.floor(picture / model.chunk)}`);
  if (!chunk) return { regions: null, heat: null };
  const bytes = new Uint8Array(await inflate(chunk));
  let at = 0;
  const next = () => {
    const [height, width, count] = bytes.subarray(at, at + 3);
    const start = at + 3;
    const maps = Array.from({ length: count }, (_, i) =>
      bytes.subarray(start + i * width * height, start + (i + 1) * width * height),
    );
    at = start + count * width * height;
    return count ? { width, height, maps } : null;
  };
  for (let before = 2 * (picture % model.chunk); before > 0; before--) next();
  return { regions: next(), heat: next() };
}

/**
 * A canvas that veils the picture under it, except where `map` is above `cut`, with a line between the two.
 * @param {{ width: number, height: number }} grid @param {Column} map @param {number} pixels
 */
export function shade({ width, height }, map, pixels, cut = 0.5) {
  /** @param {number} pixel @param {number} cells @param {(cell: number) => number} valueAt */
  const between = (pixel, cells, valueAt) => {
    const place = ((pixel + 0.5) * cells) / pixels - 0.5;
    const t = place - Math.floor(place);
    const [a, b, c, d] = [-1, 0, 1, 2].map((step) =>
      valueAt(Math.max(0, Math.min(cells - 1, Math.floor(place) + step))),
    );
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))); // Catmull-Rom
  };
  const rows = Array.from({ length: height }, (_, row) =>
    Float32Array.from({ length: pixels + 1 }, (_, x) => between(x, width, (cell) => map[row * width + cell]) / 255),
  );
  /** @param {number} x @param {number} y */
  const above = (x, y) => between(y, height, (row) => rows[row][x]) - cut;
  const image = new ImageData(pixels, pixels);
  for (let y = 0; y < pixels; y++) {
    for (let x = 0; x < pixels; x++) {
      const value = above(x, y);
      const slope = Math.hypot(above(x + 1, y) - value, above(x, y + 1) - value) + 1e-6;
      const line = pixels === LARGE ? Math.max(0, 1 - Math.abs(value) / slope / 1.5) : 0;
      const veil = value < 0 ? Math.min(0.75, 0.5 - 2 * value) : 0;
      const at = 4 * (y * pixels + x);
      for (let i = 0; i < 3; i++) image.data[at + i] = VEIL[i] + line * (LINE[i] - VEIL[i]);
      image.data[at + 3] = 255 * Math.max(line, veil);
    }
  }
  const canvas = h("canvas.shade", { width: pixels, height: pixels });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/**
 * The drawing of an overlay. `rest` sets what it shows, and `lightOn` what it shows while an element is pointed at.
 * Each takes a function that gives a shade, or null, and a caption.
 * @param {string} kind
 */
export function spotlight(kind) {
  const drawing = h(`div.spotlight.${kind}`, { role: "img" });
  /** @type {() => [HTMLElement | null, string]} */
  let resting = null;
  /** @param {() => [HTMLElement | null, string]} view @param {boolean} pointed */
  const show = (view, pointed) => {
    const [canvas, caption] = view();
    drawing.replaceChildren(canvas ?? "", h("span.caption", null, caption));
    drawing.setAttribute("aria-label", caption);
    drawing.classList.toggle("spotlit", pointed);
  };
  /** @param {() => [HTMLElement | null, string]} view */
  const rest = (view) => {
    resting = view;
    show(view, false);
  };
  /** @param {HTMLElement} element @param {() => [HTMLElement | null, string]} view */
  const lightOn = (element, view) => {
    /** @param {PointerEvent} event */
    const leave = (event) => event.pointerType !== "touch" && rest(resting); // a tap's light stays until the next tap
    for (const type of ["pointerenter", "focusin"]) element.addEventListener(type, () => show(view, true));
    for (const type of ["pointerleave", "focusout"]) element.addEventListener(type, leave);
    return element;
  };
  drawing.addEventListener("pointerdown", () => rest(resting));
  return { drawing, rest, lightOn };
}

/**
 * A row of the panel: the picture in small under `canvas`, with a link and a remark.
 * @param {Picture} picture @param {HTMLElement} canvas @param {HTMLElement} link @param {Content} remark
 */
export function previewRow(picture, canvas, link, remark) {
  const [width, height] = sizeOf(picture);
  const style = { "--ratio": Math.min(1.8, Math.max(0.6, width / height)) };
  const preview = canvas && h("span.part-preview", { style, "aria-hidden": "true" }, thumbnail(picture), canvas);
  return h("li.part", null, preview, h("span.text", null, link, h("span.hint", null, remark)));
}
