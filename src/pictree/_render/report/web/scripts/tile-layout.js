// Where the tiles of a mosaic lie. Areas follow the counts, except that every tile gets the room that its name needs.

const LINE = 15; // pixels, as in mosaic.css
const PADDING = 8; // around a name
const LEAST = { width: 56, picture: 36 };
const MOST_LINES = 3;
const WIDE = 240; // a name that does not fit even this is cut short
const ROUNDS = 30;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

/**
 * How many lines `name` takes in `width`, or Infinity if a word of it would have to be broken.
 * @param {string} name @param {number} width
 */
function linesOf(name, width) {
  ruler.font = `italic 600 12px ${getComputedStyle(document.body).fontFamily}`;
  /** @param {string} text */
  const fits = (text) => ruler.measureText(text).width <= width - 2 * PADDING;
  let [lines, line] = [1, ""];
  for (const word of name.split(" ")) {
    if (!fits(word)) return Number.POSITIVE_INFINITY;
    if (fits(`${line}${word}`)) line += `${word} `;
    else [lines, line] = [lines + 1, `${word} `];
  }
  return lines;
}

/** @param {Part} part @param {Box} box */
function tileFor(part, box) {
  const needed = linesOf(part.name, box.width);
  const label = LINE * Math.min(needed, MOST_LINES) + PADDING;
  const named = needed <= MOST_LINES || box.width >= WIDE;
  const fits = named && box.width >= LEAST.width && box.height >= label + LEAST.picture;
  const counted = linesOf(`${part.name} · ${part.pictures.length},`, box.width) === 1;
  return { part, box, label, fits, counted };
}

/** @param {Map<Part, number>} weights @param {Box} within @param {number} gap @returns {Tile[]} */
function treemap(weights, within, gap) {
  const branches = Map.groupBy(weights.keys(), (part) => part.branch ?? part);
  const root = d3.hierarchy({ children: Array.from(branches.values(), (children) => ({ children })) });
  root.sum((/** @type {Part} */ part) => weights.get(part) ?? 0);
  root.sort((/** @type {{ value: number }} */ a, /** @type {{ value: number }} */ b) => b.value - a.value);
  const layOut = d3.treemap().tile(d3.treemapSquarify.ratio(1.15)).paddingInner(gap).round(true);
  return layOut
    .size([within.width, within.height])(root)
    .leaves()
    .map((/** @type {{ data: Part } & Record<string, number>} */ { data, x0, y0, x1, y1 }) =>
      tileFor(data, { left: within.left + x0, top: within.top + y0, width: x1 - x0, height: y1 - y0 }),
    );
}

/**
 * A tile for each of `parts`. Those that are too small grow, and where that is not enough, some do not `fit`.
 * @param {Part[]} parts @param {Box} within @param {number} gap
 */
export function layOut(parts, within, gap) {
  const total = parts.reduce((sum, part) => sum + part.pictures.length, 0);
  const least = (total * 75 ** 2) / (within.width * within.height);
  const weights = new Map(parts.map((part) => [part, Math.max(part.pictures.length, least)]));
  for (let round = 1; ; round++) {
    const tiles = treemap(weights, within, gap);
    const cramped = tiles.filter(({ fits }) => !fits);
    if (!cramped.length || round === ROUNDS) return tiles;
    for (const { part } of cramped) weights.set(part, 1.15 * weights.get(part));
  }
}
