// The metrics of one day, and the chosen one over time.

const figuresOf = (segment, metric, { position }) => onDay(segment.metrics[metric.name], position);

function reading({ value, estimate }) {
  if (known(value)) return figure(value);
  return known(estimate) ? el("span", { class: "estimated" }, `≈ ${figure(estimate)}`) : unknown();
}

function metricSentence(metric, now) {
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

// A segment is drawn beside the whole, against its reference; the whole is drawn in its usual range.
function metricChart(view, metric, segment, height) {
  const { calendar, report } = view;
  if (!calendar.days.length) return null;
  const [lines, whole] = [segment, report.segments[0]].map(({ metrics }) => metrics[metric.name] ?? {});
  const unlabelled = (values) => values?.map((value, day) => (known(lines.value?.[day]) ? null : value));
  const isWhole = segment === report.segments[0];
  return trendChart(calendar, {
    title: metric.title,
    height,
    lines: [
      { name: isWhole ? metric.title : `${metric.title} of this segment`, values: lines.value },
      { name: "Estimate without labels", values: lines.estimate, optional: true },
      { name: "All rows", values: isWhole ? [] : whole.value },
    ],
    ranges: !isWhole ? [] : [
      { name: "Usual range", swatch: "usual", lower: lines.usual_lower, upper: lines.usual_upper },
      { name: "Estimate's interval", swatch: "interval", lower: unlabelled(lines.estimate_lower), upper: unlabelled(lines.estimate_upper) },
    ],
    reference: isWhole && calendar.has(lines.usual_lower) ? null : figuresOf(segment, metric, view).reference_value,
  });
}

function showPerformance(section, view) {
  const { report, state } = view;
  const [whole] = report.segments;
  const choice = (metric) => {
    const now = figuresOf(whole, metric, view);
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
    metricSentence(state.metric, figuresOf(whole, state.metric, view)),
    metricChart(view, state.metric, whole, 220));
}
