// Build elements, and bring those on the page up to date. Children that are strings become text
// nodes, so no name is ever parsed as markup.

function fill(element, attributes, children) {
  element.handlers = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) element[name] = element.handlers[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.setAttribute(name, [value].flat(2).filter(Boolean).join(" "));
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

const identity = (node) =>
  `${node.nodeName} ${node.dataset?.key ?? node.dataset?.card ?? node.classList?.[0] ?? ""}`;

function update(node, wanted) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return;
  }
  // The content security policy allows styles only through the CSS object model.
  const names = new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()]);
  for (const name of names) {
    const value = wanted.getAttribute(name);
    if (value === node.getAttribute(name) || name === "open") continue;
    if (value === null) node.removeAttribute(name);
    else if (name === "style") node.style.cssText = value;
    else node.setAttribute(name, value);
  }
  for (const name of Object.keys({ ...node.handlers, ...wanted.handlers })) node[name] = wanted.handlers[name];
  node.handlers = wanted.handlers;
  const { value, checked } = wanted;
  redraw(node, ...wanted.childNodes);
  if (node.matches("select, input:not([type=file])") && node.value !== value) node.value = value;
  if (node.matches("input")) node.checked = checked;
}

/** Change only what differs, so that whatever is pressed, focused, open or scrolled stays so. */
export function redraw(container, ...children) {
  const spare = [...container.childNodes];
  const nodes = present(children).map((child) => {
    const wanted = child instanceof Node ? child : new Text(child);
    const index = spare.findIndex((node) => identity(node) === identity(wanted));
    if (index < 0) return wanted;
    const [kept] = spare.splice(index, 1);
    if (kept !== wanted) update(kept, wanted);
    return kept;
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, index) => {
    if (container.childNodes[index] !== node) container.insertBefore(node, container.childNodes[index] ?? null);
  });
}

export function dataTable(headings, rows, kind) {
  const head = html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)));
  const body = rows.map(([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell))));
  return html("div", { class: ["scrolls", kind] },
    html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
