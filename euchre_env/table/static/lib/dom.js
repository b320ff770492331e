// Describe elements, and let Preact bring the page up to date. Children that are strings become text
// nodes, so no name is ever parsed as markup.

import { Fragment, h, render } from "../vendor/preact-11.3.0.js";

/**
 * `class` may be a list, a name that starts with `--` is a style, and an attribute that is false is left out.
 * An element with a `data-key` or `data-card` stays the same element wherever it moves among its siblings.
 */
export function html(tag, attributes = {}, ...children) {
  const props = { key: attributes["data-key"] ?? attributes["data-card"] };
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) props.style = { ...props.style, [name]: value };
    else if (name === "class") props.class = [value].flat(2).filter(Boolean).join(" ");
    else if (value !== false || name === "checked") props[name] = value;
  }
  return h(tag, props, ...children);
}

export const svg = html;

/** Change only what differs, so that whatever is pressed, focused, open or scrolled stays so. */
export const redraw = (container, ...children) => render(h(Fragment, null, ...children), container);

/** Add to the end of the page, and give the element itself. */
export function mount(description) {
  const holder = document.createElement("div");
  render(description, holder);
  return document.body.appendChild(holder.firstChild);
}

/** While the promise that `act` gave is pending, the button does nothing more. */
export function button(label, act, attributes = {}) {
  const onclick = async ({ currentTarget: self }) => {
    if (self.isBusy) return;
    self.isBusy = true;
    try {
      await act();
    } finally {
      self.isBusy = false;
    }
  };
  return html("button", { type: "button", onclick, ...attributes }, label);
}

export function dataTable(headings, rows, kind) {
  const head = html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)));
  const body = rows.map(([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell))));
  return html("div", { class: ["scrolls", kind] },
    html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
