// The declared segments, worst first, and the narrower ones inside each.

const FIRST_SEGMENTS = 10;
const WORSENING = { lower: (change) => -change, higher: (change) => change, either: Math.abs };

const segmentName = (conditions) => conditions.map(([column, value]) => `${column} = ${value ?? "null"}`).join(" and ");
const holds = (segment, [column, value]) => segment.conditions.some((other) => other[0] === column && other[1] === value);
const isWithin = (inner, outer) => inner !== outer && outer.conditions.every((condition) => holds(inner, condition));

// With as many decimals as the figure that changed.
function changeText(change, from) {
  const places = figure(from).match(/\.(\d+)$/)?.[1].length;
  if (!places) return figure(change, "exceptZero");
  return change.toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places, signDisplay: "exceptZero" }).replace("-", "−");
}

function showSegments(section, view, limit = FIRST_SEGMENTS) {
  const { report, calendar, state } = view;
  const { metric, path } = state;
  const current = path.at(-1);
  const inside = report.segments.filter((segment) => isWithin(segment, current));
  const change = ({ value, reference_value }) => (known(value) && known(reference_value) ? value - reference_value : null);
  const place = (segment) => {
    const now = figuresOf(segment, metric, view);
    return [!now.worse, !known(now.value), -(WORSENING[metric.worse]?.(change(now) ?? 0) ?? 0), -(now.scored_count ?? 0)];
  };
  const children = inOrder(inside.filter((segment) => !inside.some((other) => isWithin(segment, other))), place);
  const nameUnder = (segment, parent) => segmentName(segment.conditions.filter((condition) => !holds(parent, condition)));
  const goTo = (steps) => () => {
    state.path = steps;
    showSegments(section, view);
    section.querySelector("[aria-current]").focus();
  };
  const crumb = (segment, depth) => el("button", { class: "link", click: goTo(path.slice(0, depth + 1)), "aria-current": segment === current ? "true" : null },
    depth ? nameUnder(segment, path[depth - 1]) : "All rows");
  const linesOf = (segment) => {
    const [values, estimates] = ["value", "estimate"].map((name) => calendar.recent(segment.metrics[metric.name]?.[name]));
    return [values, estimates.map((estimate, day) => (known(values[day]) ? null : estimate))];
  };
  const shown = children.slice(0, limit);
  const spread = Math.max(...shown.map((segment) => extent([...linesOf(segment).flat(), figuresOf(segment, metric, view).reference_value]).size));
  const row = (segment) => {
    const now = figuresOf(segment, metric, view);
    return [
      el("button", { class: "link", click: goTo([...path, segment]) }, nameUnder(segment, current)),
      (now.scored_count ?? 0).toLocaleString("en"),
      el("span", { title: now.reason }, reading(now)),
      known(now.reference_value) ? figure(now.reference_value) : "–",
      known(change(now)) ? [now.worse && el("span", { class: "tag worse" }, "worse"), " ", changeText(change(now), now.reference_value)] : "–",
      sparkline(linesOf(segment), now.reference_value, spread),
    ];
  };
  const titles = [path.length > 1 ? "Within it" : "Segment", ">Rows", `>${metric.title}`, ">Reference", ">Change", calendar.days.length ? "Over time" : ""];
  replace(section.querySelector(".rows"),
    path.length > 1 && [
      el("nav", { class: "crumbs", "aria-label": "Segment" }, path.map(crumb)),
      metricSentence(metric, figuresOf(current, metric, view)),
      metricChart(view, metric, current, 170),
    ],
    children.length > 0 && table(titles, shown.map(row), { class: "segments", "aria-current": path.length > 1 ? null : "true", tabindex: -1 }),
    children.length > limit && showMore(`Show more (${children.length - limit} not shown)`, section, "tbody button", () => showSegments(section, view, Infinity)));
}
