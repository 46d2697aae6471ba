// The values behind a chart, for a mouse, a finger or the keyboard.

const tooltip = document.body.appendChild(el("div", { class: "tooltip", role: "tooltip", "aria-live": "polite", hidden: "" }));

function showTip(at, text) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  const left = Math.min(at.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 6);
  tooltip.style.left = `${Math.max(left, 6) + scrollX}px`;
  tooltip.style.top = `${Math.max(at.clientY - tooltip.offsetHeight - 12, 6) + scrollY}px`;
}

// Vega keeps each mark's item on its element.
const tipOf = (mark) => mark.__data__?.tooltip;

// A finger cannot hover, so its tap shows the values, where a click chooses.
function pointAt(plot, choose) {
  plot.addEventListener("pointermove", (event) => showTip(event, tipOf(event.target)));
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || showTip());
  plot.addEventListener("pointerup", (event) => {
    if (event.pointerType === "touch") showTip(event, tipOf(event.target));
    else if (tipOf(event.target) && event.button === 0) choose?.(event.target.__data__.datum);
  });
}

// The arrow keys step through the marks that have a tip, and Enter chooses one.
function stepThrough(plot, choose) {
  let current = null;
  plot.addEventListener("blur", () => showTip());
  plot.addEventListener("keydown", (event) => {
    // Layers that are drawn over each other share their tips.
    const tipped = [...plot.querySelectorAll(".role-mark > path")].filter(tipOf);
    const marks = [...new Map(tipped.map((mark) => [tipOf(mark), mark])).values()];
    const [at, last] = [marks.indexOf(current), marks.length - 1];
    const [back, on] = [at < 0 ? last : Math.max(at - 1, 0), Math.min(at + 1, last)];
    const next = marks[{ ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, Home: 0, End: last }[event.key]];
    if (event.key === "Escape") showTip();
    if (event.key === "Enter" && at >= 0) choose?.(current.__data__.datum);
    if (!next) return;
    event.preventDefault();
    const box = (current = next).getBoundingClientRect();
    showTip({ clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 }, tipOf(current));
  });
}

addEventListener("pointerdown", () => showTip());
addEventListener("hashchange", () => showTip());
