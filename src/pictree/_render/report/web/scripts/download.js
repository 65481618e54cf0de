// Taking things away as files.

import { labelOf, model, nodeOf, ownWords } from "./data.js";
import { h } from "./dom.js";

/** @param {string} name @param {string} text @param {string} type */
export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const INERT_FILE = /^[-+@][\p{L}\p{N}_.\-/ ]*$/u;

/**
 * Text that a spreadsheet would run gets an apostrophe in front, and a file `./`, as in `pictree export`.
 * @param {unknown} value @param {string} [column] @returns {string}
 */
function harmless(value, column) {
  if (Array.isArray(value)) return value.map((item) => harmless(item)).join(";");
  if (typeof value !== "string" || !FORMULA.test(value)) return String(value);
  if (column === "file") return INERT_FILE.test(value) ? value : `./${value}`;
  return `'${value}`;
}

/** @param {string} name @param {string[]} columns @param {unknown[][]} rows */
export function downloadTable(name, columns, rows) {
  /** @param {string} text */
  const quoted = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = [columns, ...rows].map(
    (row) => `${row.map((value, i) => quoted(harmless(value, columns[i]))).join(",")}\n`,
  );
  download(`${name}.csv`, lines.join(""), "text/csv");
}

/** @param {string} name @param {Picture[]} pictures */
export function downloadPictures(name, pictures) {
  /** @type {Record<string, (picture: Picture) => unknown>} */
  const columns = {
    file: (picture) => model.files[picture],
    ...(model.hasTree && {
      path: (picture) =>
        nodeOf(picture)
          .path.slice(1)
          .map(({ id }) => id)
          .join("/"),
      probability: (picture) => model.probability[picture] / 1000,
      name: (picture) => (nodeOf(picture).source ? nodeOf(picture).name : ""),
    }),
    words: ownWords,
    ...(model.nodes.some(({ subject }) => subject) && {
      subject: (picture) => (nodeOf(picture).itsSubject ?? nodeOf(picture)).id,
      subject_probability: (picture) => model.subjectProbability[picture] / 1000,
    }),
    ...(model.labels.length > 0 && {
      label: (picture) => labelOf(picture) ?? "",
      label_probability: (picture) => model.labelProbability[picture] / 1000,
    }),
  };
  const cells = Object.values(columns);
  downloadTable(
    name,
    Object.keys(columns),
    pictures.map((picture) => cells.map((cell) => cell(picture))),
  );
}
