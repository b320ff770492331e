// The Rule Settings dialog.

import { api } from "./api.js";
import { button, html, openDialog, redraw } from "./dom.js";

const PRESETS = {
  standard: ["Standard", "The dealer must name trump if all pass."],
  redeal: ["Redeal", "If all pass twice, the same dealer deals again."],
  "maker-takes": ["Maker takes", "The caller takes the upcard; defenders may go alone."],
};
const PACES = { slow: "Slow", normal: "Normal", fast: "Fast", instant: "No waiting" };

function menu(label, options, target, key, changed) {
  const onchange = (event) => {
    target[key] = event.target.value;
    changed();
  };
  const id = `setting-${key}`;
  return html("div", { class: "field" }, html("label", { for: id }, label),
    html("select", { id, onchange, "data-key": key }, Object.entries(options).map(([value, text]) =>
      html("option", { value, selected: value === target[key] }, text))));
}

/** The control for one row of the server's table of settings. */
function ruleField(rules, key, { meaning, choices }, changed) {
  if (!Array.isArray(choices)) return menu(meaning, choices, rules, key, changed);
  if (typeof rules[key] === "boolean") {
    return html("label", { class: "switch" }, html("input", {
      type: "checkbox", checked: rules[key], "data-key": key,
      onchange: (event) => changed(rules[key] = event.target.checked),
    }), meaning);
  }
  return html("label", { class: "field" }, meaning, html("input", {
    type: "number", min: choices[0], max: choices.at(-1), required: true, value: rules[key],
    oninput: (event) => (rules[key] = event.target.valueAsNumber),
  }));
}

function ruleFields(rules, setup, changed) {
  const presets = Object.entries(PRESETS).map(([name, [title, summary]]) => {
    const isSet = Object.entries(setup.presets[name]).every(([key, value]) => rules[key] === value);
    return button([html("strong", {}, title), html("small", {}, summary)],
      () => changed(Object.assign(rules, setup.presets[name])),
      { "aria-pressed": String(isSet), "data-key": name });
  });
  return html("fieldset", {}, html("legend", {}, "Rules"),
    html("div", { class: "presets" }, presets),
    Object.entries(setup.form).map(([key, row]) => ruleField(rules, key, row, changed)));
}

export function openSettings(table) {
  const { setup } = table;
  const draft = structuredClone(setup.settings);
  const dialog = openDialog("Rule Settings");
  const levels = Object.fromEntries(Object.entries(setup.levels).map(([key, { label }]) => [key, label]));
  const player = (label, key) =>
    [menu(label, levels, draft, key, draw), html("p", { class: "aside" }, setup.levels[draft[key]].description)];
  const onsubmit = async (event) => {
    event.preventDefault();
    setup.settings = await api("settings", draft, "PUT");
    if (event.submitter.value) await table.newGame(event.submitter.value);
    dialog.close();
  };
  function draw() {
    redraw(dialog.body, html("form", { onsubmit },
      html("fieldset", {}, html("legend", {}, "Players"),
        player("Your partner", "partner"), player("Your opponents", "opponents"),
        menu("Pace", PACES, draft, "pace", draw)),
      ruleFields(draft.rules, setup, draw),
      html("div", { class: "footer" },
        html("p", { class: "aside" }, "The pace changes at once; rules and players, with the next game."),
        html("div", { class: "buttons" }, html("button", { value: "" }, "Save"),
          html("button", { value: "play", class: "primary" }, "Save and start a new game")))));
  }
  draw();
}
