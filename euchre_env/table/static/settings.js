// The Rule Settings dialog.

import { api, insist } from "./api.js";
import { openDialog, toast } from "./dialogs.js";
import { button, html, redraw } from "./dom.js";
import { startGame } from "./game.js";

const PRESETS = {
  standard: ["Standard", "The dealer must name trump if all pass."],
  redeal: ["Redeal", "If all pass twice, the same dealer deals again."],
  "maker-takes": ["Maker takes", "The caller takes the upcard; defenders may go alone."],
  british: ["British", "A joker, lone defenders, and a game to 11."],
  "anything-goes": ["Anything goes", "No trump, going under and partner's best."],
};
const GROUPS = ["Deck", "Bidding", "Loners", "Scoring"];
const PACES = { slow: "Slow", normal: "Normal", fast: "Fast", instant: "No waiting" };

export function menu(label, options, target, key, changed) {
  const onchange = ({ target: { value } }) => {
    target[key] = typeof target[key] === "number" ? Number(value) : value;
    changed();
  };
  const id = `setting-${key}`;
  return html("div", { class: "field", "data-key": id }, html("label", { for: id }, label),
    html("select", { id, onchange, value: String(target[key]), "data-key": key }, Object.entries(options).map(([value, text]) =>
      html("option", { value }, text))));
}

export const standIn = (setup) =>
  `In new games, Champion stands in for ${setup.not_served.join(" and ")}, which this table was not started with.`;

export const notServed = (setup) => setup.not_served.length > 0 && html("p", { class: "remarks" }, standIn(setup));

/** The control for one row of the server's table of settings. */
function ruleField(rules, key, { meaning, choices }, changed) {
  if (typeof rules[key] === "boolean") {
    return html("label", { class: "switch" }, html("input", {
      type: "checkbox", checked: rules[key], "data-key": key,
      onchange: (event) => changed(rules[key] = event.target.checked),
    }), meaning);
  }
  const options = Array.isArray(choices) ? Object.fromEntries(choices.map((value) => [value, String(value)])) : choices;
  return menu(meaning, options, rules, key, changed);
}

/** A preset is about how the game is played. Its length is the player's own choice. */
function presetButtons(rules, { presets }, changed) {
  const isSet = (preset) => Object.keys(preset).every((key) => key === "target" || rules[key] === preset[key]);
  const choose = (preset) => {
    const usual = (Object.values(presets).find(isSet) ?? presets.standard).target;
    changed(Object.assign(rules, preset, Number(rules.target) === usual ? {} : { target: rules.target }));
  };
  return html("div", { class: "presets" }, Object.entries(PRESETS).map(([name, [title, summary]]) =>
    button([html("strong", {}, title), html("small", {}, summary)], () => choose(presets[name]),
      { "aria-pressed": String(isSet(presets[name])), "data-key": name })));
}

function ruleFields(rules, setup, changed) {
  const { target, ...rows } = setup.form;
  const group = (title) => {
    const own = Object.entries(rows).filter(([, row]) => row.group === title);
    const unusual = own.filter(([key]) => rules[key] !== setup.presets.standard[key]).length;
    return html("details", { "data-key": title },
      html("summary", {}, title, html("small", {}, unusual ? ` ${unusual} changed from Standard` : "")),
      own.map(([key, row]) => ruleField(rules, key, row, changed)));
  };
  return html("fieldset", {}, html("legend", {}, "Rules"), presetButtons(rules, setup, changed),
    html("label", { class: "field" }, target.meaning, html("input", {
      type: "number", min: 1, max: setup.most_target, required: true, value: rules.target,
      oninput: (event) => (rules.target = event.target.value),
    })),
    GROUPS.map(group));
}

export async function openSettings(page, complaint) {
  const setup = await insist("setup");
  const draft = structuredClone(setup.settings);
  const dialog = openDialog("Rule Settings");
  const levels = Object.fromEntries(Object.entries(setup.levels).map(([key, { label }]) => [key, label]));
  const player = (label, key) =>
    [menu(label, levels, draft, key, draw), html("p", { class: "aside" }, setup.levels[draft[key]].description)];
  const save = async (startsGame) => {
    if (!dialog.querySelector("form").reportValidity()) return;
    const settings = { ...draft, rules: { ...draft.rules, target: Number(draft.rules.target) } };
    try {
      await api(`settings?revision=${setup.revision}`, settings, { method: "PUT" });
    } catch (error) {
      if (error.status !== 409) throw error;
      await openSettings(page, "Nothing was saved: the settings were changed in another tab. These are the new ones.");
      return;
    }
    if (startsGame) await startGame("play");
    else page.game.receive(await insist(page.game.route));
    dialog.close();
    toast(startsGame ? "saved." : "saved. The rules and players apply from your next game.");
  };
  const onsubmit = (event) => {
    event.preventDefault();
    return save(false);
  };
  function draw() {
    redraw(dialog.body, complaint && html("p", { class: "remarks", role: "alert" }, complaint), notServed(setup),
      html("form", { onsubmit }, ruleFields(draft.rules, setup, draw),
        html("fieldset", {}, html("legend", {}, "Players"),
          player("Your partner", "partner"), player("Your opponents", "opponents"), menu("Pace", PACES, draft, "pace", draw))));
  }
  draw();
  redraw(dialog.foot, button("Save", () => save(false)), button("Save and start a new game", () => save(true), { class: "primary" }));
}
