// Brings each model's report to life when it is first shown.

const DEFAULT_SPAN = 90;
const SECTIONS = { performance: showPerformance, segments: showSegments, features: showFeatures };
const PANELS = {
  trend: (data, { calendar }) => trendChart(calendar, data),
  split: (data, { calendar }) => splitChart(calendar, data),
  overlaid: (data, { report }) => overlaidChart(data, report.now),
  bars: (data) => barChart(data),
  calibration: calibrationChart,
  shares: (data) => barChart(data, percent),
  ranks: rankChart,
};

function start(article) {
  const report = JSON.parse(article.querySelector("script").textContent);
  const suspect = report.features.find((feature) => feature.suspect === 1);
  const state = { metric: report.metrics[0], path: report.segments.slice(0, 1), open: new Set(suspect ? [suspect] : []) };
  const section = (name) => article.querySelector(`[data-section=${name}]`);
  const view = { report, state, show: (...names) => names.forEach((name) => section(name) && SECTIONS[name](section(name), view)) };

  const showDays = (span) => {
    view.calendar = new Calendar(report, span);
    view.show(...Object.keys(SECTIONS));
    for (const panel of article.querySelectorAll("[data-chart]")) {
      replace(panel, PANELS[panel.dataset.kind](JSON.parse(panel.dataset.chart), view));
    }
  };
  const span = article.querySelector("select.span");
  span?.addEventListener("change", () => showDays(Number(span.value)));
  showDays(Number(span?.value ?? DEFAULT_SPAN));

  // Buttons, not links: inside a notebook's frame, a link to a fragment would load the notebook itself.
  for (const button of article.querySelectorAll("[data-go]")) {
    button.addEventListener("click", () => section(button.dataset.go).scrollIntoView());
  }
  for (const button of article.querySelectorAll("[data-feature]")) {
    button.addEventListener("click", () => {
      state.open = new Set([report.features[button.dataset.feature]]);
      section("features").querySelector("input").value = "";
      view.show("features");
      const row = section("features").querySelector("details[open]");
      row.scrollIntoView();
      row.firstChild.focus();
    });
  }
}

const waiting = new Set(document.querySelectorAll("article:has(> script)"));

function startShown() {
  for (const article of waiting) {
    if (getComputedStyle(article).display !== "none" && waiting.delete(article)) start(article);
  }
}

addEventListener("hashchange", startShown);
// A fragment in the address takes effect only once the page has loaded.
addEventListener("load", startShown);
startShown();
