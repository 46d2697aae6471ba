// Putting a Vega-Lite chart on the page. Users' text reaches a chart as data, never inside an expression.

// By name, so that a chart follows the theme, and prints light, without being drawn again.
const colour = (name) => `var(--${name})`;
const [INK, MUTED, GRID, BLUE, GREY, BAND, RED, AMBER] =
  ["ink", "muted", "line", "blue", "grey", "band", "red", "amber"].map(colour);

const THEME = {
  font: getComputedStyle(document.body).fontFamily,
  aria: false,
  background: null,
  view: { stroke: null },
  axis: {
    labelColor: MUTED, labelFontSize: 11, titleColor: MUTED, titleFontSize: 11, titleFontWeight: 400,
    gridColor: GRID, domain: false, ticks: false, labelPadding: 6,
  },
  text: { color: MUTED, fontSize: 11 },
};

const drawings = new WeakMap();
let queue = Promise.resolve();

async function draw(plot) {
  const drawing = drawings.get(plot);
  const width = plot.clientWidth;
  if (width && width !== drawing.width) {
    drawing.width = width;
    drawing.view?.finalize();
    const spec = { width, padding: { top: 2, right: 8, bottom: 2, left: 2 }, autosize: { type: "fit-x", contains: "padding" }, config: THEME, ...drawing.spec(width) };
    // `ast` has expressions interpreted, because the page's policy forbids eval. Tips are shown by tips.js.
    const options = { mode: "vega-lite", renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: () => {} };
    drawing.view = await vegaEmbed(plot.firstChild, spec, options);
  }
  plot.removeAttribute("aria-busy");
}

// One chart at a time, with a pause between them, so that the page answers while it draws.
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (!target.isConnected) resized.unobserve(target);
    queue = queue.then(() => new Promise(setTimeout)).then(() => draw(target)).catch(reportError);
  }
});

// `spec` takes the width in pixels. Each of `keys` is the class of a swatch and what it means.
// `choose` gets the datum of a mark that the reader picks.
function chart(description, keys, spec, choose) {
  const plot = el("div", { class: "plot", role: "img", tabindex: 0, "aria-label": description, "aria-busy": "true" }, el("div"));
  drawings.set(plot, { spec });
  pointAt(plot, choose);
  stepThrough(plot, choose);
  resized.observe(plot);
  return el("figure", {}, plot, legend(keys));
}

function legend(keys) {
  const items = keys.filter(Boolean).map(([swatch, text]) => el("li", {}, el("i", { class: `swatch ${swatch}` }), text));
  return items.length ? el("ul", { class: "legend" }, items) : null;
}

const layer = (values, mark, encoding) => values.length && { data: { values }, mark, encoding };
const layers = (...all) => all.flat().filter(Boolean);
const amount = (field, more = {}) => ({ field, type: "quantitative", title: null, ...more });
const TIP = { tooltip: { field: "tip" } };
const nothing = (text) => el("p", { class: "nothing" }, text);
