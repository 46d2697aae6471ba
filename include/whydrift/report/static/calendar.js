// The days along a chart's horizontal axis, with what happened on them. Day n stands from n - 0.5 to n + 0.5.

// At most `span` days of a report: its last, or those around the chosen day if that is earlier.
class Calendar {
  constructor(report, position, span, goTo) {
    this.from = Math.max(Math.min(report.days.length - span, position - Math.floor(span / 6)), 0);
    this.days = report.days.slice(this.from, this.from + span);
    [this.chosen, this.goTo] = [position - this.from, goTo];
    this.events = report.events.map(({ day, label }) => ({ at: this.days.indexOf(day) - 0.5, label })).filter(({ at }) => at > 0);
    this.incidents = report.incidents
      .map(({ first, last, label }) => ({ at: this.days.findIndex((day) => day >= first) - 0.5, until: this.days.findLastIndex((day) => day <= last) + 0.5, label }))
      .filter(({ at, until }) => at > -1 && until > at);
  }

  recent(values) {
    return (values ?? []).slice(this.from, this.from + this.days.length);
  }

  has(values) {
    return this.recent(values).some(known);
  }

  x(width) {
    const step = Math.ceil(this.days.length / Math.max(width / 110, 3));
    const values = [...this.days.keys()].filter((index) => (this.days.length - 1 - index) % step === 0);
    const axis = { values, labelExpr: "labels[datum.value]", grid: false, ticks: true, tickColor: GREY, labelFlush: true, labelOverlap: true };
    return amount("at", { scale: { domain: [-0.5, this.days.length - 0.5], nice: false, zero: false }, axis });
  }

  // The marks behind a chart, and above it the strips that carry each day's tooltip.
  around(width, marks, describe) {
    const x = this.x(width);
    const tips = this.days.map((day, index) => {
      const happened = [...this.events.filter(({ at }) => at === index - 0.5), ...this.incidents.filter(({ at, until }) => at < index && index < until)];
      const tip = [longDay(day), ...describe(index), ...happened.map(({ label }) => label)].filter(Boolean).join("\n");
      return { at: index - 0.5, until: index + 0.5, day, tip };
    });
    const labelled = this.events.filter(({ at }, index) => ((at - (this.events[index - 1]?.at ?? -0.5)) / this.days.length) * (width - 60) > 70);
    const between = { x, x2: { field: "until" } };
    return layers(
      layer(this.incidents, { type: "rect", color: RED, opacity: 0.08 }, between),
      layer(this.incidents, { type: "rule", color: RED, strokeWidth: 3, y: 0 }, between),
      layer(this.events, { type: "rule", color: INK, strokeDash: [2, 2] }, { x }),
      layer(labelled, { type: "text", align: "right", dx: -4, y: -8, color: INK, limit: 110 }, { x, text: { field: "label" } }),
      marks(x),
      layer(this.looksBack ? [tips[this.chosen]] : [], { type: "rect", stroke: INK, fill: "transparent" }, between),
      layer(tips, { type: "rect", color: "transparent", cursor: "pointer" }, { ...between, ...TIP }),
    );
  }

  get looksBack() {
    return this.chosen < this.days.length - 1;
  }

  // `marks` takes the x encoding, and `describe` a day's index.
  chart(title, keys, height, marks, describe) {
    const own = [this.incidents.length && ["incident", "Incident"], this.events.length && ["event", "New version or reference, or a break"], this.looksBack && ["chosen", "This day"]];
    const params = [{ name: "labels", value: this.days.map((day) => dayName(day)) }];
    return chart(title, [...keys, ...own], (width) => ({ height, params, layer: this.around(width, marks, describe) }), ({ day }) => this.goTo(day));
  }
}
