// One model's report, on whichever of its days is chosen.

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

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class ReportView {
  constructor(article, report) {
    Object.assign(this, { article, report, day: report.day });
    this.state = { metric: report.metrics[0], path: report.segments.slice(0, 1), open: new Set() };
    this.span = article.querySelector("select.span");
    this.span?.addEventListener("change", () => this.draw());
    listenTo(this);
  }

  section(name) {
    return this.article.querySelector(`[data-section=${name}]`);
  }

  show(...names) {
    for (const name of names) if (this.section(name)) SECTIONS[name](this.section(name), this);
  }

  // Without a feature, the first suspect is opened.
  showDay(day, feature) {
    const absent = day !== this.report.day && !Object.hasOwn(this.report.parts, day);
    replace(this.article.querySelector(".absent"), absent && nothing(`This file holds nothing for “${day}”, so it shows ${longDay(this.report.day)}.`));
    if (absent) day = this.report.day;
    if (day !== this.day) this.replaceParts(day);
    this.position = Math.max(this.report.days.indexOf(day), 0);
    this.state.open = new Set([featuresOn(this).find(({ suspect }) => suspect === 1)?.name]);
    this.draw();
    if (known(feature)) this.showFeature(feature);
  }

  // These parts were written, and escaped, by the same templates as the page.
  replaceParts(day) {
    const focused = document.activeElement.dataset.step;
    this.day = day;
    for (const part of this.article.querySelectorAll("[data-part]")) part.innerHTML = this.report.parts[day][part.dataset.part];
    this.article.querySelector(".picker input").value = day;
    const next = this.article.querySelector(`[data-step=${focused}][href]`) ?? this.article.querySelector("h1");
    next.focus({ preventScroll: true });
  }

  draw() {
    const goTo = (day, feature) => goToDay(this.report.link, day, feature);
    this.calendar = new Calendar(this.report, this.position, Number(this.span?.value ?? DEFAULT_SPAN), goTo);
    this.article.dataset.tone = this.article.querySelector(".verdict").dataset.tone;
    this.show(...Object.keys(SECTIONS));
    for (const panel of this.article.querySelectorAll("[data-chart]")) {
      replace(panel, PANELS[panel.dataset.kind](JSON.parse(panel.dataset.chart), this));
    }
    // Buttons, not links: inside a notebook's frame, a link to a fragment would load the notebook itself.
    const go = (section) => el("button", { class: "link", "data-go": section.dataset.section }, section.querySelector("h2").textContent);
    this.article.querySelector(".contents span")?.replaceChildren(...[...this.article.querySelectorAll("[data-section]")].map(go));
  }

  showFeature(name) {
    const section = this.section("features");
    if (!section) return;
    this.state.open = new Set([name]);
    section.querySelector("input").value = "";
    this.show("features");
    const row = section.querySelector("details[open]");
    row?.scrollIntoView();
    row?.firstChild.focus();
  }
}

// On the article, since the parts of a day come and go.
function listenTo(view) {
  view.article.addEventListener("click", ({ target }) => {
    const { go, feature, copy } = target.closest("button")?.dataset ?? {};
    if (go) view.section(go).scrollIntoView();
    if (known(feature)) view.showFeature(feature);
    if (known(copy)) {
      // The clipboard's newer interface is absent over plain HTTP, and refused in a frame.
      getSelection().selectAllChildren(target.previousElementSibling);
      if (document.execCommand("copy")) target.textContent = "Copied";
    }
    // A link to the day that is already shown changes no address, but should still lead to its verdict.
    if (target.closest("a")?.href === location.href) view.article.scrollIntoView();
  });
  view.article.addEventListener("submit", (event) => {
    if (!event.target.matches(".picker")) return;
    event.preventDefault();
    goToDay(view.report.link, event.target.elements.day.value);
  });
}
