// Building the page. Strings only ever become text nodes, so users' names are never markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (node, ...children) => (node.replaceChildren(), filled(node, {}, children));

const known = (value) => value !== null && value !== undefined;
const unknown = (text = "not computed") => el("span", { class: "unknown-value" }, text);
const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

function figure(value, signDisplay = "auto") {
  if (!known(value)) return "not computed";
  const size = Math.abs(value);
  const digits = size >= 100 || Number.isInteger(value) ? { maximumFractionDigits: 0 } : { minimumSignificantDigits: 3, maximumSignificantDigits: 3 };
  const options = size && (size < 1e-4 || size >= 1e12) ? { notation: "scientific", maximumFractionDigits: 1 } : digits;
  return value.toLocaleString("en", { ...options, signDisplay }).replaceAll("-", "−").toLowerCase();
}

const percent = (share) => share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
const dayName = (day, more = {}) =>
  new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", day: "numeric", month: "short", ...more });
const longDay = (day) => dayName(day, { weekday: "short", year: "numeric" }).replace(",", "");

// A title that starts with ">" heads a column of figures.
function table(titles, rows, attributes = {}) {
  const side = (column) => (titles[column].startsWith(">") ? "figure" : null);
  const head = titles.map((title, column) => el("th", { scope: "col", class: side(column) }, title.replace(/^>/, "")));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell, column) => el("td", { class: side(column) }, cell))));
  return el("table", attributes, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
}

// A button that reveals more rows. It is gone afterwards, so the first of the new rows takes the focus.
function showMore(text, section, rows, reveal) {
  const click = () => {
    const before = new Set([...section.querySelectorAll(rows)].map((row) => row.textContent));
    reveal();
    [...section.querySelectorAll(rows)].find((row) => !before.has(row.textContent))?.focus();
  };
  return el("button", { class: "more", click }, text);
}

// Of figures that are held as one list over the days each, those of one day.
const onDay = (lines = {}, position) => Object.fromEntries(Object.entries(lines).map(([name, line]) => [name, line[position]]));

// Sorted by the list of numbers that `place` gives for each item.
const inOrder = (items, place) =>
  items.map((item) => [item, place(item)]).sort(([, a], [, b]) => a.map((each, at) => each - b[at]).find(Boolean) ?? 0).map(([item]) => item);
