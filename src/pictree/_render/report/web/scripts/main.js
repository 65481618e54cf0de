// Loads the model, then draws whatever the address asks for.

import { showBar, startBar } from "./bar.js";
import { loadModel, model } from "./data.js";
import { announce, find, focused, h, refill } from "./dom.js";
import { showOutline } from "./outline.js";
import { registered } from "./registry.js";
import { link, readRoute, route } from "./route.js";
import { browsing } from "./thumbnails.js";
import { showPicture, skipDropped, startViewer } from "./viewer.js";

const main = document.getElementById("main");
const side = document.getElementById("side");
const scrolled = new Map(); // by entry of the history
/** @type {{ address: string, place: string, revision: number, controller: AbortController }} */
let drawn = null;
/** @type {number} */
let entry = null;

function viewOfRoute() {
  return registered("views").find(({ name }) => name === route.view);
}

/** @param {string} address */
function drawView(address) {
  const first = drawn === null;
  const place = link({ order: "", show: "" });
  const top = drawn?.place === place ? window.scrollY : (scrolled.get(entry) ?? 0);
  const { key, index } = drawn?.place === place ? focused().dataset : {};
  const hadFocus = main.contains(document.activeElement) || route.picture !== "";
  const keepsPlace = drawn?.address === address && route.picture !== ""; // the viewer steps on through the same list
  drawn?.controller.abort();
  drawn = { address, place, revision: model.revision, controller: new AbortController() };
  showBar();
  side.hidden = route.view !== "node" || model.nodes.length === 1;
  if (!side.hidden) showOutline(side);
  const { title, summary, content, pictures } = viewOfRoute().draw(drawn.controller.signal);
  refill(main, content);
  browsing.shown = pictures ?? [];
  if (!keepsPlace) browsing.pictures = browsing.shown;
  document.title = `${title} - ${model.title} - pictree`;
  window.dispatchEvent(new Event("viewdrawn"));
  if (first) return;
  announce(summary ? `${title}: ${summary}` : title);
  queueMicrotask(() => {
    window.scrollTo(0, top); // now that the view's parts have taken their heights
    window.dispatchEvent(new Event("scroll")); // at once, so that a grid has the cell that had the focus
    const same = find(main, `[data-key="${CSS.escape(key)}"], [data-index="${index}"]`);
    if (hadFocus) (same ?? main).focus({ preventScroll: true });
  });
}

/** Bring the page in line with the address and the model. */
export function navigate() {
  scrolled.set(entry, window.scrollY);
  if (!history.state) history.replaceState(Math.random(), "");
  entry = history.state;
  readRoute();
  if (route.picture === "") skipDropped();
  if (!viewOfRoute()) {
    Object.assign(
      route,
      model.hasTree || !model.attributes.length ? { view: "node", item: "0" } : { view: "attributes", item: "" },
    );
  }
  const picture = route.picture === "" ? null : Number(route.picture);
  const sameView = drawn?.address === link({});
  if (picture === null) showPicture(null);
  if (!sameView || drawn.revision !== model.revision) drawView(link({}));
  if (picture !== null) showPicture(picture, sameView);
}

/** Draw the view again, for something that has arrived since. */
export function redraw() {
  model.revision++;
  navigate();
}

export async function start() {
  try {
    await loadModel();
    window.dispatchEvent(new Event("modelloaded"));
    history.scrollRestoration = "manual";
    startBar();
    startViewer();
    window.addEventListener("hashchange", navigate);
    navigate();
    document.body.dataset.ready = "";
  } catch (error) {
    const why = "This report could not be opened. The file may be damaged, or the browser older than 2024.";
    refill(main, h("p.empty", null, why));
    throw error;
  }
}
