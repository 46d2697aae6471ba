// The heat map of features by days. A row opens to show its feature.

const FIRST_FEATURES = 15;
const MORE_FEATURES = 100;
const BANDS = { s: "stable", m: "moderate", M: "major", "-": "missing" };
const BAND_HEIGHTS = { s: 3, m: 11, M: 20, "-": 0 }; // height tells the band as well as colour does
const FEATURE_ORDERS = {
  impact: () => 0,
  psi: (a, b) => (b.psi ?? Number.MAX_VALUE) - (a.psi ?? Number.MAX_VALUE),
  name: (a, b) => a.name.localeCompare(b.name, "en", { numeric: true }),
};

const psiText = (psi) => (known(psi) ? psi.toFixed(3) : "not computed");

function heatStrip(feature, calendar) {
  const [bands, line] = [[...calendar.recent(feature.bands)], calendar.recent(feature.line)];
  const wide = bands.length > 120 ? 1 : 0.86;
  const cells = (letter, top) => bands.map((band, day) => (band === letter ? `M${day},${top}h${wide}V20h-${wide}z` : "")).join("");
  const pointermove = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const day = Math.max(0, Math.min(Math.floor(((event.clientX - box.left) / box.width) * bands.length), bands.length - 1));
    const band = known(line[day]) ? ` (${BANDS[bands[day]]})` : "";
    showTip(event, `${feature.name}\n${longDay(calendar.days[day])}\nPSI: ${psiText(line[day])}${band}`);
  };
  // The strip's hatching shows through on the days that have no cell.
  const measured = bands.map((band, day) => (band === "-" ? "" : `M${day},0h1V20h-1z`)).join("");
  return svg("svg", { class: "heat", viewBox: `0 0 ${bands.length} 20`, preserveAspectRatio: "none", "aria-hidden": "true", pointermove, pointerleave: () => showTip() },
    svg("path", { class: "measured", d: measured }),
    ["s", "m", "M"].map((letter) => svg("path", { class: BANDS[letter], d: cells(letter, 20 - BAND_HEIGHTS[letter]) })));
}

function meter(share, kind = "") {
  const fill = el("i", { class: kind });
  fill.style.width = `${100 * Math.min(share, 1)}%`;
  return el("span", { class: "meter" }, fill);
}

function featureDetail(feature, report, calendar) {
  const [before, now] = [1, 2].map((side) => feature.bins.reduce((sum, bin) => sum + bin[side], 0));
  const part = (title, ...content) => el("div", {}, el("h3", {}, title), content);
  const evidence = report.suspects.find((suspect) => suspect.feature === feature.name)?.evidence;
  const facts = [
    evidence && evidence.replace(/\.?$/, "."),
    feature.reason && sentence(`PSI was not computed: ${feature.reason}`),
    feature.trend && sentence(feature.trend),
    known(feature.impact) && `Impact: it moves the predictions by ${figure(feature.impact)} of their standard deviation.`,
    known(feature.p_value) && `Chance of this PSI from sampling alone: ${feature.p_value < 0.001 ? "under 0.001" : figure(feature.p_value)}.`,
  ];
  const levels = [0.1, 0.25].map((value) => ({ value, label: value.toFixed(2) }));
  const largest = Math.max(...calendar.recent(feature.line));
  return el("div", { class: "detail" },
    el("p", { class: "facts" }, facts.filter(Boolean).map((fact) => el("span", {}, fact))),
    feature.bins.length > 0 && [
      part("Share of rows in each bin", overlaidChart({ title: `Histogram of ${feature.name}`, rows: feature.bins.map(([label, a, b]) => [label, a / before, b / now]) }, report.now)),
      part(`Each bin's part of the PSI of ${psiText(feature.psi)}`, barChart({ title: `PSI of ${feature.name} by bin`, rows: feature.bins.map((bin) => [bin[0], bin[3]]), least: 0.05 }, psiText)),
    ],
    calendar.days.length > 0 && part(`PSI over time${largest > 1 ? " (square-root scale)" : ""}`,
      trendChart(calendar, { title: "PSI", lines: [{ name: "PSI", values: feature.line }], levels, zero: true, root: largest > 1 })),
    feature.statistics.length > 0 && part("Summary statistics", table(["", ">Reference", `>${report.now}`], feature.statistics, { class: "statistics" })));
}

function featureRow(feature, { report, calendar, state }, mostImpact) {
  const tags = [
    feature.suspect && el("span", { class: "tag page" }, `suspect ${feature.suspect}`),
    feature.role === "prediction" && el("span", { class: "tag" }, "prediction"),
    feature.unusual === false && feature.band !== "stable" && el("span", { class: "tag" }, "usual for it"),
  ];
  const summary = el("summary", { class: "feature-columns" },
    el("span", { class: "name" }, el("bdi", {}, feature.name), tags),
    calendar.days.length ? heatStrip(feature, calendar) : el("span", { class: "heat-bar" }, known(feature.psi) && meter(feature.psi / 0.5, feature.band)),
    el("span", { class: "psi" }, known(feature.psi) ? [psiText(feature.psi), el("span", { class: `band ${feature.band}` }, feature.band)] : unknown()),
    el("span", { class: "impact", title: `Impact: ${figure(feature.impact)}` }, known(feature.impact) ? meter(feature.impact / mostImpact) : "–"));
  const row = el("details", { class: "feature" }, summary);
  const follow = () => {
    state.open[row.open ? "add" : "delete"](feature);
    if (!row.open) summary.nextSibling?.remove();
    else if (!summary.nextSibling) row.append(featureDetail(feature, report, calendar));
  };
  row.open = state.open.has(feature);
  row.addEventListener("toggle", follow);
  follow();
  return row;
}

function showFeatures(section, view) {
  const { report, calendar, state } = view;
  const [search, order] = [section.querySelector("input"), section.querySelector("select")];
  // An impact that is tiny on every feature must not fill its meter.
  const mostImpact = Math.max(0.5, ...report.features.map(({ impact }) => impact ?? 0));
  const show = (limit) => {
    const query = search.value.trim().toLowerCase();
    const found = report.features.filter(({ name }) => name.toLowerCase().includes(query)).sort(FEATURE_ORDERS[order.value]);
    const shown = found.filter((feature, index) => index < limit || feature.suspect || state.open.has(feature));
    const ends = calendar.days.length ? [calendar.days[0], calendar.days.at(-1)].map((day) => el("span", {}, dayName(day))) : [];
    const rest = found.filter((feature) => !shown.includes(feature));
    const drifted = rest.filter(({ band }) => band === "moderate" || band === "major").length;
    replace(section.querySelector(".rows"),
      el("div", { class: "feature-columns heading" }, el("span", {}, "Feature"), el("span", { class: "ends" }, ends), el("span", { class: "psi" }, "PSI"), el("span", { class: "impact" }, "Impact")),
      shown.map((feature) => featureRow(feature, view, mostImpact)),
      !found.length && nothing("No feature has that in its name."),
      rest.length > 0 && el("button", { class: "more", click: () => show(limit + MORE_FEATURES) }, `Show more (${rest.length} not shown${drifted ? `, of which ${drifted} drifted` : ""})`));
  };
  search.oninput = order.onchange = () => show(FIRST_FEATURES);
  show(FIRST_FEATURES);
}
