// Build elements. Children that are strings become text nodes, so no name is ever parsed as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);

/** Replace the contents, keeping the focus on the element with the same data-key. */
export function redraw(container, ...children) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...present(children));
  if (key) container.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

export function dataTable(headings, rows) {
  const head = html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)));
  const body = rows.map(([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell))));
  return html("div", { class: "scrolls" },
    html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

/** Open a modal dialog. Fill its `body`. */
export function openDialog(title, kind = "") {
  const body = html("div", { class: "dialog-body" });
  const dialog = html("dialog", { class: kind, "aria-label": title, onclose: () => dialog.remove() },
    html("div", { class: "dialog-head" }, html("h2", {}, title),
      button("✕", () => dialog.close(), { "aria-label": "Close", class: "close" })),
    body);
  document.body.append(dialog);
  dialog.showModal();
  return Object.assign(dialog, { body });
}

export function confirmed(title, question, yes) {
  const dialog = openDialog(title, "narrow");
  const no = button("Cancel", () => dialog.close());
  redraw(dialog.body, html("p", {}, question),
    html("div", { class: "buttons" }, no, button(yes, () => dialog.close("yes"), { class: "danger" })));
  no.focus();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(element);
  element.closest("dialog")?.addEventListener("close", () => document.body.append(element), true);
  element.textContent = message && message[0].toUpperCase() + message.slice(1);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 5000);
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
