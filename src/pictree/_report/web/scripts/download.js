// Taking things away as files.

import { model, nodeOf, ownWords } from "./data.js";
import { h } from "./dom.js";

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A spreadsheet would run text that starts like a formula, so such text gets an apostrophe in front. */
function cell(value) {
  const text = typeof value === "string" && /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : String(value);
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function downloadTable(name, columns, rows) {
  const lines = [columns, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`);
  const text = lines.join("");
  download(`${name}.csv`, /\P{ASCII}/u.test(text) ? `\ufeff${text}` : text, "text/csv"); // Excel needs the mark for UTF-8
}

export function downloadPictures(name, pictures) {
  const words = (picture) => ownWords(picture).join(";");
  if (!model.hasTree) {
    downloadTable(
      name,
      ["file", "words"],
      pictures.map((picture) => [model.files[picture], words(picture)]),
    );
    return;
  }
  const row = (picture) => {
    const node = nodeOf(picture);
    const path = node.path.slice(1).map(({ id }) => id);
    return [
      model.files[picture],
      path.join("/"),
      model.probability[picture] / 1000,
      node.source ? node.name : "",
      words(picture),
    ];
  };
  downloadTable(name, ["file", "path", "probability", "name", "words"], pictures.map(row));
}
