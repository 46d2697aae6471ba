// What opens under a row of the heat map: one feature on one day.

const KINDS = {
  embedding: "The PSI and the bins are of whichever moved most: its clusters, its norm, or its novelty against the reference.",
  text: "The PSI and the bins are of whichever moved most: its topics, its length, or its share of novel words.",
};

const psiText = (psi) => (known(psi) ? psi.toFixed(psi < 10 ? 3 : 2) : "not computed");

function featureDetail(feature, { report, calendar, position }) {
  const { bins = [], statistics = [], distances } = feature.details[position] ?? {};
  const [before, now] = [1, 2].map((side) => bins.reduce((sum, bin) => sum + bin[side], 0));
  const part = (title, ...content) => el("div", {}, el("h3", {}, title), content);
  const facts = [
    feature.evidence?.replace(/\.?$/, "."),
    feature.reason && sentence(`PSI was not computed: ${feature.reason}`),
    !feature.role && "This day has no rows, or has not been run.",
    KINDS[feature.kind],
    feature.trend && sentence(feature.trend),
    known(feature.impact) && `Impact: it moves the predictions by ${figure(feature.impact)} of their standard deviation.`,
    known(feature.p_value) && `Chance of this PSI from sampling alone: ${feature.p_value < 0.001 ? "under 0.001" : figure(feature.p_value)}.`,
    distances,
  ];
  const levels = [0.1, 0.25].map((value) => ({ value, label: value.toFixed(2) }));
  const largest = Math.max(...calendar.recent(feature.lines.psi));
  return el("div", { class: "detail" },
    el("p", { class: "facts" }, facts.filter(Boolean).map((fact) => el("span", {}, fact))),
    known(feature.psi) && !feature.details[position] &&
      el("p", { class: "nothing wide" }, `To stay small, this file leaves out this histogram. \`whydrift report --day ${report.days[position]}\` has it.`),
    bins.length > 0 && [
      part("Share of rows in each bin", overlaidChart({ title: `Histogram of ${feature.name}`, rows: bins.map(([label, a, b]) => [label, a / before, b / now]) }, report.now)),
      part(`Each bin's part of the PSI of ${psiText(feature.psi)}`, barChart({ title: `PSI of ${feature.name} by bin`, rows: bins.map((bin) => [bin[0], bin[3]]), least: 0.05 }, psiText)),
    ],
    calendar.days.length > 0 && part(`PSI over time${largest > 1 ? " (square-root scale)" : ""}`,
      trendChart(calendar, { title: "PSI", lines: [{ name: "PSI", values: feature.lines.psi }], levels, zero: true, root: largest > 1 })),
    statistics.length > 0 && part("Summary statistics", table(["", ">Reference", `>${report.now}`], statistics, { class: "statistics" })));
}
