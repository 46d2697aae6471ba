// A metric over time, for the whole day and for the segment that the reader has drilled down to.

const FIRST_SEGMENTS = 10;

const segmentName = (conditions) => conditions.map(([column, value]) => `${column} = ${value ?? "null"}`).join(" and ");
const holds = (segment, [column, value]) => segment.conditions.some((other) => other[0] === column && other[1] === value);
const isWithin = (inner, outer) => inner !== outer && outer.conditions.every((condition) => holds(inner, condition));

function reading({ value, estimate } = {}) {
  if (known(value)) return figure(value);
  return known(estimate) ? el("span", { class: "estimated" }, `≈ ${figure(estimate)}`) : unknown();
}

// With as many decimals as the figure that changed.
function changeText(change, from) {
  const places = figure(from).match(/\.(\d+)$/)?.[1].length;
  if (!places) return figure(change, "exceptZero");
  return change.toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places, signDisplay: "exceptZero" }).replace("-", "−");
}

function metricSentence(metric, now = {}) {
  const range = (lower, upper) => `${figure(lower)} to ${figure(upper)}`;
  const why = now.reason ?? "there are no rows";
  const head = known(now.value)
    ? `${metric.title} is ${figure(now.value)}${known(now.lower) ? ` (95% interval ${range(now.lower, now.upper)})` : ""} on ${now.row_count.toLocaleString("en")} rows.`
    : sentence(`${metric.title} was not computed: ${why}`);
  return el("p", { class: "facts" }, [
    head,
    known(now.estimate) && `Estimated without labels: ${figure(now.estimate)}.`,
    known(now.usual_lower) ? `Usual range: ${range(now.usual_lower, now.usual_upper)}.` : known(now.reference_value) && `Reference: ${figure(now.reference_value)}.`,
  ].filter(Boolean).map((text) => el("span", {}, text)));
}

function metricChart(calendar, metric, segment, height) {
  const [lines, now] = [segment.lines[metric.name] ?? {}, segment.now[metric.name] ?? {}];
  if (!calendar.days.length) return null;
  const unlabelled = (values) => values?.map((value, day) => (known(lines.value[day]) ? null : value));
  return trendChart(calendar, {
    title: metric.title,
    height,
    lines: [{ name: metric.title, values: lines.value }, { name: "Estimate without labels", values: lines.estimate, optional: true }],
    ranges: [
      { name: "Usual range", swatch: "usual", lower: lines.usual_lower, upper: lines.usual_upper },
      { name: "Estimate's interval", swatch: "interval", lower: unlabelled(lines.estimate_lower), upper: unlabelled(lines.estimate_upper) },
    ],
    reference: calendar.has(lines.usual_lower) ? null : now.reference_value,
  });
}

function showPerformance(section, view) {
  const { report, calendar, state } = view;
  const [whole] = report.segments;
  const choice = (metric) => {
    const now = whole.now[metric.name] ?? {};
    const click = () => {
      state.metric = metric;
      view.show("performance", "segments");
      section.querySelector("[aria-pressed=true]").focus();
    };
    return el("button", { class: now.worse ? "metric worse" : "metric", "aria-pressed": String(metric === state.metric), click },
      el("span", {}, metric.title), el("strong", {}, reading(now), now.worse && el("b", {}, " worse")),
      el("small", {}, known(now.reference_value) ? `was ${figure(now.reference_value)}` : "no reference"));
  };
  replace(section.querySelector(".rows"),
    el("div", { class: "metrics" }, report.metrics.map(choice)),
    metricSentence(state.metric, whole.now[state.metric.name]),
    metricChart(calendar, state.metric, whole, 220));
}

function showSegments(section, view, limit = FIRST_SEGMENTS) {
  const { report, calendar, state } = view;
  const { metric, path } = state;
  const current = path.at(-1);
  const inside = report.segments.filter((segment) => isWithin(segment, current));
  const children = inside.filter((segment) => !inside.some((other) => isWithin(segment, other)));
  const nameUnder = (segment, parent) => segmentName(segment.conditions.filter((condition) => !holds(parent, condition)));
  const goTo = (steps) => () => {
    state.path = steps;
    showSegments(section, view);
    section.querySelector("[aria-current]").focus();
  };
  const crumb = (segment, depth) => el("button", { class: "link", click: goTo(path.slice(0, depth + 1)), "aria-current": segment === current ? "true" : null },
    depth ? nameUnder(segment, path[depth - 1]) : "All rows");
  const linesOf = (segment) => {
    const [values, estimates] = ["value", "estimate"].map((name) => calendar.recent(segment.lines[metric.name]?.[name]));
    return [values, estimates.map((estimate, day) => (known(values[day]) ? null : estimate))];
  };
  const shown = children.slice(0, limit);
  const spread = Math.max(...shown.map((segment) => extent([...linesOf(segment).flat(), segment.now[metric.name]?.reference_value]).size));
  const row = (segment) => {
    const now = segment.now[metric.name] ?? {};
    const change = known(now.value) && known(now.reference_value) ? now.value - now.reference_value : null;
    return [
      el("button", { class: "link", click: goTo([...path, segment]) }, nameUnder(segment, current)),
      segment.row_count.toLocaleString("en"),
      el("span", { title: now.reason }, reading(now)),
      known(now.reference_value) ? figure(now.reference_value) : "–",
      known(change) ? [now.worse && el("span", { class: "tag worse" }, "worse"), " ", changeText(change, now.reference_value)] : "–",
      sparkline(linesOf(segment), now.reference_value, spread),
    ];
  };
  const titles = [path.length > 1 ? "Within it" : "Segment", ">Rows", `>${metric.title}`, ">Reference", ">Change", calendar.days.length ? "Over time" : ""];
  replace(section.querySelector(".rows"),
    path.length > 1 && [
      el("nav", { class: "crumbs", "aria-label": "Segment" }, path.map(crumb)),
      metricSentence(metric, current.now[metric.name]),
      metricChart(calendar, metric, current, 170),
    ],
    children.length > 0 && table(titles, shown.map(row), { class: "segments", "aria-current": path.length > 1 ? null : "true", tabindex: -1 }),
    children.length > limit && el("button", { class: "more", click: () => showSegments(section, view, Infinity) }, `Show more (${children.length - limit} not shown)`));
}
