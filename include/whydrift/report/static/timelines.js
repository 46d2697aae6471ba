// Charts whose horizontal axis is the calendar.

const DASHES = [[1, 0], [6, 3], [2, 3], [8, 3, 2, 3]];
const PALETTE = ["blue", "amber", "teal", "purple", "pink", "muted", "olive", "cyan", "brown", "indigo"].map(colour);

// Lines over time. Each of `lines` and `ranges` has a name; `levels` and `reference` are horizontal rules.
function trendChart(calendar, { title, lines, ranges = [], levels = [], reference, zero = false, root = false, height = 190 }) {
  const days = [...calendar.days.keys()];
  lines = lines.map((line, index) => ({ style: index, ...line, values: calendar.recent(line.values) })).filter(({ values }) => values.some(known));
  ranges = ranges.filter(({ lower }) => calendar.has(lower)).map((range) => ({ ...range, lower: calendar.recent(range.lower), upper: calendar.recent(range.upper) }));
  if (!lines.length) return nothing(`${title} could not be computed on any of these days.`);
  const gaps = days.filter((_, index) => !lines.some(({ values }) => known(values[index]))).map((at) => ({ at }));
  const describe = (index) => [
    ...lines.map(({ name, values, optional }) => (known(values[index]) || !optional) && `${name}: ${figure(values[index])}`),
    ...ranges.map(({ name, lower, upper }) => known(lower[index]) && `${name}: ${figure(lower[index])} to ${figure(upper[index])}`),
  ];
  const keys = [
    ...lines.map(({ name, style }) => [`line line-${style}`, name]),
    ...ranges.map(({ name, swatch }) => [swatch, name]),
    known(reference) && ["line level", "Reference"],
    gaps.length && ["gap", "Not computed"],
  ];
  const scale = { zero, type: root ? "sqrt" : "linear", ...(zero ? {} : { padding: 10 }), nice: zero };
  const y = amount("value", { scale, axis: { tickCount: 5, format: "~r", labelOverlap: true, labelExpr: COMPACT } });

  const marks = (x) => layers(
    ranges.map(({ lower, upper, swatch }) => {
      const steps = days.flatMap((day, index) => [-1, 1].map((side) => ({ at: day + side * 0.499, value: lower[index], upper: upper[index] })));
      const fill = swatch === "usual" ? { color: BAND, opacity: 0.75 } : { color: AMBER, opacity: 0.15 };
      return layer(steps, { type: "area", ...fill }, { x, y, y2: { field: "upper" } });
    }),
    layer(known(reference) ? [{ value: reference }] : levels, { type: "rule", color: MUTED, strokeDash: [4, 3] }, { y }),
    levels.map((level, index) => layer([level], { type: "text", align: "left", x: 3 + 32 * index, dy: -7 }, { y, text: { field: "label" } })),
    lines.flatMap(({ values, style }) => {
      const points = days.map((at, index) => ({ at, value: values[index] }));
      // A line cannot show a day whose neighbours are both missing.
      const dots = points.filter(({ value }, index) => known(value) && (index === calendar.chosen || !(known(values[index - 1]) || known(values[index + 1]))));
      const color = PALETTE[style % PALETTE.length];
      return [
        layer(points, { type: "line", color, strokeWidth: 2, strokeJoin: "round", strokeDash: DASHES[style % DASHES.length] }, { x, y }),
        layer(dots, { type: "point", filled: true, size: 45, opacity: 1, color }, { x, y }),
      ];
    }),
    layer(gaps, { type: "text", text: "×", y: height - 5 }, { x }),
  );
  return calendar.chart(`${title} by day`, keys, height, marks, describe);
}

const COMPACT = "abs(datum.value) >= 1e4 ? format(datum.value, '~s') : datum.label";

// Each day's change in loss, as the two parts that sum to it.
function splitChart(calendar, { title, ...columns }) {
  const [mix, rate] = [columns.mix, columns.rate].map((values) => calendar.recent(values));
  const height = 160;
  const y = amount("value", { axis: { tickCount: 5, labelExpr: COMPACT } });
  const bars = (values, base) => calendar.days.flatMap((_, index) => {
    const from = base(index);
    return known(values[index]) ? { at: index - 0.38, until: index + 0.38, value: from, upper: from + values[index] } : [];
  });
  const gaps = [...calendar.days.keys()].filter((index) => !known(rate[index])).map((at) => ({ at }));
  const marks = (x) => {
    const corners = { x, x2: { field: "until" }, y, y2: { field: "upper" } };
    return layers(
      layer(bars(mix, () => 0), { type: "rect", fill: colour("sand"), stroke: AMBER, strokeWidth: 0.8 }, corners),
      layer(bars(rate, (index) => (mix[index] * rate[index] > 0 ? mix[index] : 0)), { type: "rect", color: BLUE }, corners),
      layer([{ value: 0 }], { type: "rule", color: MUTED }, { y }),
      layer(gaps, { type: "text", text: "×", y: height - 5 }, { x }),
    );
  };
  const describe = (index) => [`Mix: ${figure(mix[index], "always")}`, `Rate: ${figure(rate[index], "always")}`];
  const keys = [["mix", "Mix: which cases arrived"], ["now", "Rate: how the same cases went"], gaps.length && ["gap", "Not computed"]];
  return calendar.chart(title, keys, height, marks, describe);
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
