// The heat map of features by days. A row opens to show its feature.

const FIRST_FEATURES = 15;
const MORE_FEATURES = 100;
const BAND_HEIGHTS = { stable: 3, moderate: 11, major: 20 }; // height tells the band as well as colour does
const FEATURE_ORDERS = {
  impact: () => 0,
  psi: (a, b) => (b.psi ?? Number.MAX_VALUE) - (a.psi ?? Number.MAX_VALUE),
  name: (a, b) => a.name.localeCompare(b.name, "en", { numeric: true }),
};

// The prediction that moved most, then the features by impact. One that could not be measured comes first.
function featuresOn({ report, position }) {
  const features = report.features.map((feature) => ({ ...feature, ...onDay(feature.lines, position) }));
  const [leading] = features.filter(({ role }) => role === "prediction").sort((a, b) => (b.psi ?? 0) - (a.psi ?? 0));
  const place = (each) => [each !== leading, known(each.psi), -(each.impact ?? 0), each.suspect ?? features.length, -(each.psi ?? 0)];
  // A feature that has left the monitor, or had not yet joined it, has no row on a day that has others.
  const listed = features.filter(({ role }) => role);
  return inOrder(listed.length ? listed : features, place);
}

function heatStrip(feature, calendar) {
  const [bands, line] = [calendar.recent(feature.lines.band), calendar.recent(feature.lines.psi)];
  const count = calendar.days.length;
  const cells = (holds, top, wide) => bands.map((band, day) => (holds(band) ? `M${day},${top}h${wide}V20h-${wide}z` : "")).join("");
  const dayAt = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    return Math.max(0, Math.min(Math.floor(((event.clientX - box.left) / box.width) * count), count - 1));
  };
  const pointermove = (event) => {
    const day = dayAt(event);
    showTip(event, `${feature.name}\n${longDay(calendar.days[day])}\nPSI: ${psiText(line[day])}${bands[day] ? ` (${bands[day]})` : ""}`);
  };
  const click = (event) => {
    event.preventDefault();
    calendar.goTo(calendar.days[dayAt(event)], feature.name);
  };
  // The strip's hatching shows through on the days that have no cell.
  return svg("svg", { class: bands.filter(known).length < count ? "heat gaps" : "heat", viewBox: `0 0 ${count} 20`, preserveAspectRatio: "none", "aria-hidden": "true", click, pointermove, pointerleave: () => showTip() },
    svg("path", { class: "measured", d: cells(known, 0, 1) }),
    Object.entries(BAND_HEIGHTS).map(([name, height]) => svg("path", { class: name, d: cells((band) => band === name, 20 - height, count > 120 ? 1 : 0.86) })),
    calendar.looksBack && svg("path", { class: "chosen", d: `M${calendar.chosen},0h1V20h-1z` }));
}

function meter(share, kind = "") {
  const fill = el("i", { class: kind });
  fill.style.width = `${100 * Math.min(share, 1)}%`;
  return el("span", { class: "meter" }, fill);
}

function featureRow(feature, view, mostImpact) {
  const { calendar, state } = view;
  const tags = [
    feature.suspect && el("span", { class: "tag page" }, `suspect ${feature.suspect}`),
    feature.role === "prediction" && el("span", { class: "tag" }, "prediction"),
    feature.kind && el("span", { class: "tag" }, feature.kind),
    feature.unusual === false && feature.band !== "stable" && el("span", { class: "tag" }, "usual for it"),
  ];
  const summary = el("summary", { class: "feature-columns" },
    el("span", { class: "name" }, el("bdi", {}, feature.name), tags),
    calendar.days.length ? heatStrip(feature, calendar) : el("span", { class: "heat-bar" }, known(feature.psi) && meter(feature.psi / 0.5, feature.band)),
    el("span", { class: "psi" }, known(feature.psi) ? [psiText(feature.psi), el("span", { class: `band ${feature.band}` }, feature.band)] : unknown()),
    el("span", { class: "impact", title: `Impact: ${figure(feature.impact)}` }, known(feature.impact) ? meter(feature.impact / mostImpact) : "–"));
  const row = el("details", { class: "feature" }, summary);
  const follow = () => {
    state.open[row.open ? "add" : "delete"](feature.name);
    if (!row.open) summary.nextSibling?.remove();
    else if (!summary.nextSibling) row.append(featureDetail(feature, view));
  };
  row.open = state.open.has(feature.name);
  row.addEventListener("toggle", follow);
  follow();
  return row;
}

function showFeatures(section, view) {
  const { calendar, state } = view;
  const features = featuresOn(view);
  const [search, order] = [section.querySelector("input"), section.querySelector("select")];
  // An impact that is tiny on every feature must not fill its meter.
  const mostImpact = Math.max(0.5, ...features.map(({ impact }) => impact ?? 0));
  const show = (limit) => {
    const query = search.value.trim().toLowerCase();
    const found = features.filter(({ name }) => name.toLowerCase().includes(query)).sort(FEATURE_ORDERS[order.value]);
    const shown = found.filter((feature, index) => index < limit || feature.suspect || state.open.has(feature.name));
    const ends = calendar.days.length ? [calendar.days[0], calendar.days.at(-1)].map((day) => el("span", {}, dayName(day))) : [];
    const rest = found.filter((feature) => !shown.includes(feature));
    const drifted = rest.filter(({ band }) => band === "moderate" || band === "major").length;
    replace(section.querySelector(".rows"),
      el("div", { class: "feature-columns heading" }, el("span", {}, "Feature"), el("span", { class: "ends" }, ends), el("span", { class: "psi" }, "PSI"), el("span", { class: "impact" }, "Impact")),
      shown.map((feature) => featureRow(feature, view, mostImpact)),
      !found.length && nothing("No feature has that in its name."),
      rest.length > 0 && showMore(`Show more (${rest.length} not shown${drifted ? `, of which ${drifted} drifted` : ""})`, section, "summary", () => show(limit + MORE_FEATURES)));
  };
  search.oninput = order.onchange = () => show(FIRST_FEATURES);
  show(FIRST_FEATURES);
}
