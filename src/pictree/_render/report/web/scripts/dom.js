// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** @template {HTMLElement | SVGElement} E @param {E} element @param {Record<string, any>} attributes @param {Content[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style")
      for (const [key, setting] of Object.entries(value)) element.style.setProperty(key, setting);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return refill(element, children);
}

/** Replace an element's children. @template {Element} E @param {E} element @param {Content[]} children */
export function refill(element, ...children) {
  element.replaceChildren();
  for (const child of /** @type {any[]} */ (children).flat(Number.POSITIVE_INFINITY)) if (child) element.append(child);
  return element;
}

/**
 * `h("a.chip.small", { href }, "text", child)`
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector @param {Record<string, any>} attributes @param {Content[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(selector, attributes = null, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(/** @type {Tag} */ (tag));
  if (classes.length) element.className = classes.join(" ");
  return fill(element, attributes, children);
}

/** @param {string} tag @param {Record<string, any>} attributes @param {Content[]} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @type {Record<string, string>} */
const ICONS = {
  left: "M12.5 4.5 7 10l5.5 5.5",
  right: "M7.5 4.5 13 10l-5.5 5.5",
  down: "M4.5 7.5 10 13l5.5-5.5",
  close: "M5 5l10 10M15 5 5 15",
  download: "M10 3v10M6 9l4 4 4-4M4 16.5h12",
  filter: "M3 5.5h14M6 10h8M8.5 14.5h3",
  link: "M8 12l4-4M9 5.5l1-1a3.5 3.5 0 0 1 5.5 5.5l-1 1M11 14.5l-1 1A3.5 3.5 0 0 1 4.5 10l1-1",
  open: "M11 4h5v5M16 4l-7 7M14 12v4H4V6h4",
  outline: "M3 5h14M7 10h10M7 15h10",
  theme: "M16.5 11.8A6.9 6.9 0 1 1 8.2 3.5a5.9 5.9 0 0 0 8.3 8.3z",
  check: "M4 10.5l4 4 8-9",
  undo: "M7 4 3.5 7.5 7 11M3.5 7.5H12a4.25 4.25 0 0 1 0 8.5H8",
  redo: "M13 4l3.5 3.5L13 11M16.5 7.5H8A4.25 4.25 0 0 0 8 16h4",
  move: "M3 10h10M9.5 6l4 4-4 4M16.5 4v12",
  merge: "M3 4.5h2.5L10 10h7M3 15.5h2.5L10 10M14 7l3 3-3 3",
  split: "M3 10h6l4.5-5.5H17M9 10l4.5 5.5H17",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  pen: "M4 16l.8-3.6L13.2 4l2.8 2.8-8.4 8.4z",
  tag: "M3.5 3.5h6l7 7-6 6-7-7zM7 7h.1",
  picture: "M3 4h14v12H3zM3 13l4-4 4 4 2-2 4 4",
  alert: "M10 4v7.5M10 15.5v.5",
};

/** @param {string} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/** @param {string} symbol @param {string} label @param {(event: MouseEvent) => unknown} onclick */
export function button(symbol, label, onclick) {
  return h("button.button", { type: "button", onclick, title: label }, icon(symbol), h("span", null, label));
}

/**
 * A row of buttons of which one is pressed. `choices` maps each value to its label.
 * @param {string} label
 * @param {Record<string, string>} choices
 * @param {string} chosen
 * @param {(value: string) => unknown} onchoose
 */
export function segmented(label, choices, chosen, onchoose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    /** @param {On<MouseEvent>} event */
    const onclick = (event) => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === event.currentTarget));
      onchoose(value);
    };
    return h("button", { type: "button", "aria-pressed": String(value === chosen), "data-key": value, onclick }, text);
  });
  return h("div.segmented", { role: "group", "aria-label": label }, buttons);
}

/** @param {string} title @param {Content} hint @param {Content} tools @param {Content[]} content */
export function section(title, hint, tools = null, ...content) {
  const head = h("header", null, h("div", null, h("h2", null, title), hint && h("p.hint", null, hint)), tools);
  return h("section", null, head, content);
}

/** @param {string} title @param {Content} hint */
export function heading(title, hint) {
  return h("div.heading", null, h("h1", null, title), h("p.hint", null, hint));
}

export const focused = () => /** @type {HTMLElement} */ (document.activeElement);

/** The first element in `root` that fits. @param {ParentNode} root @param {string} selector @returns {HTMLElement} */
export const find = (root, selector) => root.querySelector(selector);

/** @param {ParentNode} root @param {string} selector @returns {HTMLElement[]} */
export const findAll = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @param {HTMLElement} element @param {Box} box */
export function placed(element, box, scale = 1, unit = "px") {
  for (const [edge, value] of Object.entries(box)) element.style.setProperty(edge, `${scale * value}${unit}`);
  return element;
}

/** @param {string} text */
export function announce(text) {
  document.getElementById("status").textContent = text;
}

/**
 * Call `draw` with the element's width once it is laid out, and again when that changes, until `signal` aborts.
 * @param {HTMLElement} element @param {AbortSignal} signal @param {(width: number) => void} draw
 */
export function onWidth(element, signal, draw) {
  let width = 0;
  const check = () => {
    if (element.clientWidth === width || !element.clientWidth) return;
    width = element.clientWidth;
    draw(width);
  };
  queueMicrotask(check);
  window.addEventListener("resize", check, { signal });
}
