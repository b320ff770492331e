// Step through frames with every hand open: one finished hand, or a whole reviewed game.

import { api } from "./api.js";
import { button, html, openDialog, redraw } from "./dom.js";
import { felt, scoreboard } from "./scene.js";
import { SEATS, actionText } from "./words.js";

const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

function caption(frame) {
  const move = frame.move ? `${SEATS[frame.move[0]]}: ${actionText(frame.move[1])}.` : "The cards as dealt.";
  return [move, frame.outcome].filter(Boolean).join(" ");
}

/** `options`: names, titles, and optionally `note(index)`, `buttons` and `onmove(index)`. */
export function stepper(dialog, frames, options) {
  const stage = html("div", { class: "stage" });
  const words = html("p", { class: "caption", "aria-live": "polite" });
  const slider = html("input", {
    type: "range", min: 0, max: frames.length - 1, "aria-label": "Move", oninput: () => go(slider.valueAsNumber),
  });
  let at = 0;
  function go(index) {
    slider.value = at = Math.min(Math.max(index, 0), frames.length - 1);
    const frame = frames[at];
    redraw(stage, scoreboard(frame, options.titles),
      felt(frame, { names: options.names, opensAll: true, trick: frame.tricks.at(-1) }));
    redraw(words, caption(frame), " ", options.note?.(at));
    options.onmove?.(at);
  }
  dialog.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS)) return;
    event.preventDefault();
    go(at + KEYS[event.key]);
  });
  const element = html("div", { class: "stepper" }, stage, words,
    html("div", { class: "buttons" }, button("Back", () => go(at - 1)), slider,
      button("Forward", () => go(at + 1), { class: "primary" }), options.buttons));
  go(0);
  return { element, go };
}

export async function showHand(table, state, number) {
  const frames = await api(`games/${state.id}/hands/${number}`);
  const dialog = openDialog("All four hands", "wide");
  const practise = async () => {
    await table.practise(state.id, number);
    dialog.close();
  };
  redraw(dialog.body, stepper(dialog, frames, { names: table.names, buttons: button("Replay this deal", practise) }).element);
  dialog.querySelector(".primary").focus();
}
