// A dialog in which one types, and picks one of the options that fit.

import { find, h, refill } from "../scripts/dom.js";
import { nameOf } from "../scripts/labels.js";
import { thumbnail } from "../scripts/thumbnails.js";

const MOST = 50;

/** @param {Choice} choice @param {number} index @param {() => void} close */
function row({ name, guess, hint, pictures = [], act }, index, close) {
  const covers = pictures.slice(0, 3).map((picture) => thumbnail(picture));
  const onclick = () => {
    close();
    act();
  };
  return h(
    "div.option",
    { role: "option", id: `option-${index}`, onclick },
    covers.length > 0 && h("span.covers", null, covers),
    h("span.text", null, nameOf({ name, guess }), hint && h("span.hint", null, hint)),
  );
}

/**
 * `options(text)` gives a list of `{ name, hint?, pictures?, act }`, and `act()` is called for the one picked.
 * @param {string} title @param {string} placeholder @param {(text: string) => (Choice | false | "")[]} options
 */
export function pick(title, placeholder, options, value = "") {
  const list = h("div.choices", { role: "listbox", id: "choices", "aria-label": title });
  const roles = { role: "combobox", "aria-controls": "choices", "aria-expanded": "true", "aria-label": title };
  const input = h("input", { ...roles, value, placeholder, maxlength: 200, autocomplete: "off", autofocus: true });
  const dialog = h(
    "dialog.picker",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", null, title),
    input,
    list,
  );
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = Math.max(0, Math.min(index, list.children.length - 1));
    for (const [i, option] of [...list.children].entries()) option.ariaSelected = String(i === chosen);
    input.setAttribute("aria-activedescendant", `option-${chosen}`);
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function fill() {
    const all = /** @type {Choice[]} */ (options(input.value.trim()).filter(Boolean));
    refill(
      list,
      all.slice(0, MOST).map((option, index) => row(option, index, () => dialog.close())),
    );
    choose(0);
  }

  input.addEventListener("input", fill);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter") find(list, `#option-${chosen}`)?.click();
    else if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  fill();
  input.select();
}
