// Charts whose horizontal axis is the calendar.

const DAY = 864e5;
const DASHES = [[1, 0], [6, 3], [2, 3], [8, 3, 2, 3]];
const PALETTE = [BLUE, AMBER, "#0f8a6c", "#8250b5", "#c2417f", "#55606f", "#7a7a12", "#128197", "#8c5a3c", "#3d3d99"];

// The last `span` days of a report, with its incidents and events.
class Calendar {
  constructor(report, span) {
    this.span = span;
    this.days = report.days.slice(-span).map(Date.parse);
    [this.start, this.end] = [this.days[0] - DAY / 2, this.days.at(-1) + DAY / 2];
    this.events = report.events.map((event) => ({ ...event, at: Date.parse(event.day) - DAY / 2 })).filter(({ at }) => at > this.start);
    this.incidents = report.incidents
      .map(({ first, last, label }) => ({ at: Math.max(Date.parse(first) - DAY / 2, this.start), until: Date.parse(last) + DAY / 2, label }))
      .filter(({ until }) => until > this.start);
  }

  recent(values) {
    return (values ?? []).slice(-this.span);
  }

  has(values) {
    return this.recent(values).some(known);
  }

  x(width) {
    const step = Math.ceil(this.days.length / Math.max(width / 110, 3));
    const values = this.days.filter((_, index) => (this.days.length - 1 - index) % step === 0);
    const axis = { values, labelExpr: "utcFormat(datum.value, '%-d %b')", grid: false, ticks: true, tickColor: GREY, labelFlush: true, labelOverlap: true };
    return amount("at", { scale: { domain: [this.start, this.end], nice: false, zero: false }, axis });
  }

  // The marks behind a chart, and above it the strips that carry each day's tooltip.
  around(width, marks, describe) {
    const x = this.x(width);
    const room = (from, to) => ((to - from) / (this.end - this.start)) * (width - 60);
    const tips = this.days.map((day, index) => {
      const happened = [
        ...this.events.filter(({ at }) => at === day - DAY / 2),
        ...this.incidents.filter(({ at, until }) => at < day && day < until),
      ];
      const tip = [longDay(day), ...describe(index), ...happened.map(({ label }) => label)].filter(Boolean).join("\n");
      return { at: day - DAY / 2, until: day + DAY / 2, tip };
    });
    const labelled = this.events.filter(({ at }, index) => room(this.events[index - 1]?.at ?? this.start, at) > 70);
    const between = { x, x2: { field: "until" } };
    return layers(
      layer(this.incidents, { type: "rect", color: RED, opacity: 0.07 }, between),
      layer(this.incidents, { type: "rule", color: RED, strokeWidth: 3, y: 0 }, between),
      layer(this.events, { type: "rule", color: INK, strokeDash: [2, 2] }, { x }),
      layer(labelled, { type: "text", align: "right", dx: -4, y: -8, color: INK, limit: 110 }, { x, text: { field: "label" } }),
      marks(x),
      layer(tips, { type: "rect", color: "transparent" }, { ...between, ...TIP }),
    );
  }

  get keys() {
    return [this.incidents.length && ["incident", "Incident"], this.events.length && ["event", "New model version or reference"]];
  }
}

// Lines over time. Each of `lines` and `ranges` has a name; `levels` and `reference` are horizontal rules.
function trendChart(calendar, { title, lines, ranges = [], levels = [], reference, zero = false, root = false, height = 190 }) {
  const { days } = calendar;
  lines = lines.map((line, index) => ({ style: index, ...line, values: calendar.recent(line.values) })).filter(({ values }) => values.some(known));
  ranges = ranges.filter(({ lower }) => calendar.has(lower)).map((range) => ({ ...range, lower: calendar.recent(range.lower), upper: calendar.recent(range.upper) }));
  if (!lines.length) return nothing(`${title} could not be computed on any of these days.`);
  const gaps = days.filter((_, index) => !lines.some(({ values }) => known(values[index]))).map((at) => ({ at }));
  const describe = (index) => [
    ...lines.map(({ name, values, optional }) => (known(values[index]) || !optional) && `${name}: ${figure(values[index])}`),
    ...ranges.map(({ name, lower, upper }) => known(lower[index]) && `${name}: ${figure(lower[index])} to ${figure(upper[index])}`),
  ];
  const keys = [
    ...lines.map(({ name, style }) => [`line line-${style % PALETTE.length}`, name]),
    ...ranges.map(({ name, swatch }) => [swatch, name]),
    known(reference) && ["line level", "Reference"],
    gaps.length && ["gap", "Not computed"],
    ...calendar.keys,
  ];
  const scale = { zero, type: root ? "sqrt" : "linear", ...(zero ? {} : { padding: 10 }), nice: zero };
  const y = amount("value", { scale, axis: { tickCount: 5, format: "~r", labelOverlap: true, labelExpr: COMPACT } });

  const marks = (x) => layers(
    ranges.map(({ lower, upper, swatch }) => {
      const steps = days.flatMap((day, index) => [-1, 1].map((side) => ({ at: day + side * (DAY / 2 - 1), value: lower[index], upper: upper[index] })));
      const fill = swatch === "usual" ? { color: BAND, opacity: 0.75 } : { color: AMBER, opacity: 0.15 };
      return layer(steps, { type: "area", ...fill }, { x, y, y2: { field: "upper" } });
    }),
    layer(known(reference) ? [{ value: reference }] : levels, { type: "rule", color: MUTED, strokeDash: [4, 3] }, { y }),
    layer(levels, { type: "text", align: "left", x: 3, dy: -7 }, { y, text: { field: "label" } }),
    lines.flatMap(({ values, style }) => {
      const points = days.map((at, index) => ({ at, value: values[index] }));
      // A line cannot show a day whose neighbours are both missing.
      const dots = points.filter(({ value }, index) => known(value) && (index === days.length - 1 || !(known(values[index - 1]) || known(values[index + 1]))));
      const color = PALETTE[style % PALETTE.length];
      return [
        layer(points, { type: "line", color, strokeWidth: 2, strokeJoin: "round", strokeDash: DASHES[style % DASHES.length] }, { x, y }),
        layer(dots, { type: "point", filled: true, size: 45, opacity: 1, color }, { x, y }),
      ];
    }),
    layer(gaps, { type: "text", text: "×", y: height - 5 }, { x }),
  );
  return chart(`${title} by day`, keys, (width) => ({ height, layer: calendar.around(width, marks, describe) }));
}

const COMPACT = "abs(datum.value) >= 1e4 ? format(datum.value, '~s') : datum.label";

// Each day's change in loss, as the two parts that sum to it.
function splitChart(calendar, { title, ...columns }) {
  const [mix, rate] = [columns.mix, columns.rate].map((values) => calendar.recent(values));
  const height = 160;
  const y = amount("value", { axis: { tickCount: 5, labelExpr: COMPACT } });
  const bars = (values, base) => calendar.days.flatMap((day, index) => {
    const from = base(index);
    return known(values[index]) ? { at: day - 0.38 * DAY, until: day + 0.38 * DAY, value: from, upper: from + values[index] } : [];
  });
  const gaps = calendar.days.filter((_, index) => !known(rate[index])).map((at) => ({ at }));
  const marks = (x) => {
    const corners = { x, x2: { field: "until" }, y, y2: { field: "upper" } };
    return layers(
      layer(bars(mix, () => 0), { type: "rect", fill: "#fbe3b8", stroke: AMBER, strokeWidth: 0.8 }, corners),
      layer(bars(rate, (index) => (mix[index] * rate[index] > 0 ? mix[index] : 0)), { type: "rect", color: BLUE }, corners),
      layer([{ value: 0 }], { type: "rule", color: MUTED }, { y }),
      layer(gaps, { type: "text", text: "×", y: height - 5 }, { x }),
    );
  };
  const describe = (index) => [`Mix: ${figure(mix[index], "always")}`, `Rate: ${figure(rate[index], "always")}`];
  const keys = [["mix", "Mix: which cases arrived"], ["now", "Rate: how the same cases went"], gaps.length && ["gap", "Not computed"], ...calendar.keys];
  return chart(title, keys, (width) => ({ height, layer: calendar.around(width, marks, describe) }));
}

function extent(values) {
  const [low, high] = [Math.min, Math.max].map((end) => end(...values.filter(known)));
  return { middle: (low + high) / 2, size: high - low };
}

// A line the size of a word, with the reference as a dashed level. Those of a table share a `spread`, so noise looks small.
function sparkline([values, estimates], level, spread) {
  if (![...values, ...estimates].some(known)) return null;
  const { middle } = extent([...values, ...estimates, level]);
  const y = (value) => (12 - (20 * (value - middle)) / (spread || 1)).toFixed(1);
  const path = (line) => line.map((value, day) => (known(value) ? `${known(line[day - 1]) ? "L" : "M"}${day + 0.5},${y(value)}h0` : "")).join("");
  const days = Math.max(values.length, estimates.length);
  return svg("svg", { class: "sparkline", viewBox: `0 0 ${days} 24`, preserveAspectRatio: "none", "aria-hidden": "true" },
    known(level) && svg("path", { class: "level", d: `M0,${y(level)}H${days}` }),
    svg("path", { d: path(values) }),
    svg("path", { class: "estimate", d: path(estimates) }));
}
