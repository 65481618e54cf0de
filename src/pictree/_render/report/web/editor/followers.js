// After a move, the offer of the pictures that should probably go the same way. It is one line until opened.

import { model } from "../scripts/data.js";
import { button, h, refill } from "../scripts/dom.js";
import { counted, number } from "../scripts/format.js";
import { thumbnail } from "../scripts/thumbnails.js";
import { picturesOf } from "./changes.js";

export const offer = h("section.offer", { hidden: true, "aria-label": "Pictures that should probably follow" });

export function withdrawOffer() {
  offer.hidden = true;
}

window.addEventListener("hashchange", withdrawOffer);

/**
 * `move(pictures)` is called with those that the user agrees to.
 * @param {string[]} files @param {string} name @param {(pictures: Picture[]) => unknown} move
 */
export function offerFollowers(files, name, move) {
  const pictures = picturesOf(files);
  const agreed = new Set(pictures);
  const accept = button("move", "Move them too", () => move([...agreed]));
  const count = () => {
    accept.lastChild.textContent = `Move ${number(agreed.size)} too`;
    accept.disabled = !agreed.size;
  };
  /** @param {Picture} picture */
  const choice = (picture) => {
    /** @param {On<MouseEvent>} event */
    const onclick = ({ currentTarget }) => {
      if (!agreed.delete(picture)) agreed.add(picture);
      currentTarget.ariaPressed = String(agreed.has(picture));
      count();
    };
    const attributes = { type: "button", "aria-pressed": "true", title: model.files[picture], onclick };
    return h("button", attributes, thumbnail(picture, model.files[picture]));
  };
  const text = `${counted(pictures.length, "picture")} should probably follow to “${name}”.`;
  const list = h(
    "div",
    { hidden: true },
    h("div.candidates", null, pictures.map(choice)),
    h("div.tools", null, h("p.hint", null, "Click any that should not."), accept),
  );
  const look = button("down", "Look at them", () => {
    list.hidden = false;
    look.remove();
  });
  refill(offer, h("header", null, h("p", null, text), look, button("close", "No", withdrawOffer)), list);
  count();
  offer.hidden = !pictures.length;
}
