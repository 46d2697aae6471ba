// Charts of one day, and the weekly ranks.

// Rows are placed by number and named from a list, so two that share a label stay apart.
function barRows(labels, width) {
  const axis = { labelExpr: "labels[datum.value]", labelLimit: Math.max(width * 0.36, 90), labelColor: INK };
  return {
    frame: { height: labels.length * 21, params: [{ name: "labels", value: labels }] },
    y: { field: "row", type: "ordinal", title: null, axis, scale: { domain: labels.map((_, row) => row) } },
  };
}

// The reference and the present, overlaid. Each of `rows` is a label and the two values.
function overlaidChart({ title, rows, shares = true }, nowName) {
  const write = (value) => (known(value) && shares ? percent(value) : figure(value));
  const values = rows.map(([label, before, now], row) => ({ row, before, now, tip: `${label}\nReference: ${write(before)}\n${nowName}: ${write(now)}` }));
  const axis = { tickCount: 4, ...(shares ? { format: "~%" } : {}) };
  return chart(title, [["reference", "Reference"], ["now", nowName]], (width) => {
    const { frame, y } = barRows(rows.map(([label]) => label), width);
    return { ...frame, layer: layers(
      layer(values, { type: "bar", fill: BAND, stroke: GREY, strokeWidth: 1, height: 16 }, { y, x: amount("before", { axis }), ...TIP }),
      layer(values, { type: "bar", color: BLUE, height: 7 }, { y, x: amount("now", { axis }), ...TIP }),
    ) };
  });
}

// Each of `rows` is a label and a value, which is written at the end of its bar. The axis reaches `least`.
function barChart({ title, rows, least = 0 }, write = figure) {
  const values = rows.map(([label, value], row) => ({ row, value: value ?? 0, end: Math.max(value, 0), text: write(value), tip: `${label}\n${write(value)}` }));
  return chart(title, [], (width) => {
    const { frame, y } = barRows(rows.map(([label]) => label), width);
    const [low, high] = [Math.min(0, ...values.map(({ value }) => value)), Math.max(least, ...values.map(({ end }) => end))];
    const x = (field) => amount(field, { axis: null, scale: { domain: [low, high + ((high - low) * 90) / width], nice: false } });
    return { ...frame, layer: layers(
      layer(values, { type: "bar", color: BLUE, height: 12 }, { y, x: x("value"), ...TIP }),
      layer(values, { type: "text", align: "left", dx: 4 }, { y, x: x("end"), text: { field: "text" } }),
    ) };
  });
}

function calibrationChart({ title, rows }) {
  const values = rows.map(([score, rate, count]) => ({ score, rate, count, tip: `Mean score: ${figure(score)}\nPositive: ${percent(rate)} of ${count.toLocaleString("en")} rows` }));
  const unit = (field, title) => amount(field, { title, scale: { domain: [0, 1] }, axis: { tickCount: 5 } });
  const at = { x: unit("score", "Mean score"), y: unit("rate", "Share of positives") };
  const size = amount("count", { legend: null, scale: { range: [15, 220] } });
  return chart(title, [["line line-0", "Observed; larger dots hold more rows"], ["line level", "Perfect calibration"]], () => ({ height: 220, layer: layers(
    layer([0, 1].map((end) => ({ score: end, rate: end })), { type: "line", color: MUTED, strokeWidth: 1, strokeDash: [4, 3] }, at),
    layer(values, { type: "line", color: BLUE }, at),
    layer(values, { type: "point", filled: true, opacity: 1, color: BLUE }, { ...at, size, ...TIP }),
  ) }));
}

// Each of `lines` is a feature with its rank in each of the `weeks`; null is outside the top. Minor ones are faint.
function rankChart({ title, weeks, lines, top }) {
  const points = lines.flatMap(({ name, ranks, minor }, line) => ranks.map((rank, week) => {
    const tip = `${name}\nRank ${rank} in the week to ${longDay(weeks[week])}`;
    const end = known(rank) && week === weeks.length - 1;
    return { line, opacity: minor ? 0.25 : 1, week, rank, name, tip, end, left: known(rank) && !end && ranks.slice(week + 1).every((later) => !known(later)) };
  }));
  const color = { field: "line", type: "nominal", legend: null, scale: { range: PALETTE } };
  const ranks = Array.from({ length: top }, (_, index) => index + 1);
  const axis = { labelExpr: "labels[datum.value]", labelAngle: 0, labelOverlap: "parity", labelSeparation: 8 };
  const at = {
    x: { field: "week", type: "ordinal", title: null, axis, scale: { type: "point", padding: 0.2 } },
    y: amount("rank", { scale: { domain: [top + 0.5, 0.5], nice: false, zero: false }, axis: { values: ranks, format: "d", grid: false } }),
  };
  const [text, opacity] = [{ field: "name" }, amount("opacity", { scale: null })];
  return chart(title, [], (width) => ({ height: top * 24, params: [{ name: "labels", value: weeks.map((week) => dayName(week)) }], layer: layers(
    layer(points, { type: "line", strokeWidth: 2, interpolate: "monotone" }, { ...at, color, opacity }),
    layer(points.filter(({ rank }) => known(rank)), { type: "point", filled: true, size: 50 }, { ...at, color, opacity, ...TIP }),
    layer(points.filter(({ end }) => end), { type: "text", align: "left", dx: 9, color: INK, limit: width * 0.3 }, { ...at, text }),
    layer(points.filter(({ left }) => left), { type: "text", dy: -9, fontSize: 10, limit: 80 }, { ...at, text }),
  ) }));
}
