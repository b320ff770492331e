// One gesture makes one act. A second tap or key press must not land on what the first brought up.

import { button, html, mount } from "./dom.js";

const SHIELD_MILLISECONDS = 900;

function shield({ clientX, clientY }) {
  const cover = mount(html("div", { class: "shield", "--x": `${clientX}px`, "--y": `${clientY}px` }));
  setTimeout(() => cover.remove(), SHIELD_MILLISECONDS);
}

/** A button that changes the game. */
export const choice = (label, act, attributes = {}) =>
  button(label, act, { ...attributes, class: ["choice", attributes.class] });

export function guardGestures(rest) {
  let pressed;
  addEventListener("click", (event) => {
    const control = event.target.closest("button, input, select, a, label, summary");
    const isRepeat = event.detail > 1 && !(control === pressed && control?.matches("[data-repeats], input"));
    pressed = isRepeat ? pressed : control;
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
