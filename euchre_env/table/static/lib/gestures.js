// One gesture makes one act. A tap or key press must not land on what has just come up in another's place.

import { button, html, mount } from "./dom.js";

const SHIELD_MILLISECONDS = 900;

function raise(attributes) {
  const cover = mount(html("div", attributes));
  setTimeout(() => cover.remove(), SHIELD_MILLISECONDS);
}

/** For a change that the player did not make, and so cannot expect. */
export const shieldTable = () => raise({ class: "shield whole" });

const shield = ({ clientX, clientY }) => raise({ class: "shield", "--x": `${clientX}px`, "--y": `${clientY}px` });

/** A button that changes the game. */
export const choice = (label, act, attributes = {}) =>
  button(label, act, { ...attributes, class: ["choice", attributes.class] });

export function guardGestures(rest) {
  let pressed;
  addEventListener("click", (event) => {
    const control = event.target.closest("button, input, select, a, label, summary");
    const isRepeat = event.detail > 1 && !(control === pressed && control?.matches("[data-repeats], input"));
    pressed = isRepeat ? pressed : control;
    // It lies under the dialog, and so takes the next tap only if the dialog has closed.
    if (event.detail && event.target.closest("dialog")) shield(event);
    if (isRepeat && control?.matches("button, input[type=checkbox], label")) {
      event.preventDefault();
      event.stopPropagation();
    } else if (control?.matches(".choice:not([aria-disabled])")) {
      if (event.detail) shield(event);
      // No move ever has the focus unasked, so Enter cannot make one unseen.
      setTimeout(rest);
      control.blur();
    }
  }, true);
}
