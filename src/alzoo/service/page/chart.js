// Probabilities over time. Visits whose order is unknown are spread evenly, and not joined.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const [LEFT, RIGHT] = [80, 430];
const y = (probability) => 145 - 120 * probability;

export function drawChart(svg, visits, { classes, class_names, threshold, ordered }) {
  const add = (tag, attributes, text = "") => {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
  };
  const write = (text, x, y, anchor, fill = "#1c2229") =>
    add("text", { x, y, fill, "text-anchor": anchor, "font-size": 12 }, text);

  for (const level of [0, 0.5, 1]) {
    add("path", { d: `M40 ${y(level)}H470`, stroke: "#d5dae0" });
    write(level.toFixed(1), 32, y(level) + 4, "end");
  }
  if (threshold !== null) {
    add("path", { d: `M40 ${y(threshold)}H470`, stroke: "#59636e", "stroke-dasharray": 4 });
    write("- - threshold", 470, 14, "end", "#59636e");
  }
  const times = visits.map(({ time }, index) => (ordered ? time : index));
  const span = times.at(-1) - times[0];
  const points = visits.map((visit, index) => ({
    ...visit,
    x: LEFT + (RIGHT - LEFT) * (span ? (times[index] - times[0]) / span : 0.5),
  }));
  if (!ordered) write("Order unknown", (LEFT + RIGHT) / 2, 165, "middle");
  else for (const { visit, x } of span ? [points[0], points.at(-1)] : [points[0]]) write(visit, x, 165, "middle");

  classes.forEach((name, order) => {
    const colour = COLOURS[order % COLOURS.length];
    const scored = points.filter(({ answer }) => answer?.status === "ok");
    const dots = scored.map(({ x, answer, current }) => ({ cx: x, cy: y(answer[`p_${name}`]), current }));
    write(
      classes.length > 1 ? `p(${name})` : `Probability: ${class_names[name]}`,
      40 + 72 * order,
      14,
      "start",
      colour,
    );
    if (ordered) add("polyline", { points: throughMeans(dots), fill: "none", stroke: colour });
    for (const { cx, cy, current } of dots) {
      add("circle", { cx, cy, r: 3.5, fill: colour });
      if (current) add("circle", { cx, cy, r: 7.5, fill: "none", stroke: colour });
    }
  });
}

// Two scans of one visit have no order, so the line passes between them.
function throughMeans(dots) {
  const mean = (group) => group.reduce((sum, { cy }) => sum + cy, 0) / group.length;
  return [...new Set(dots.map(({ cx }) => cx))].map((x) => `${x},${mean(dots.filter(({ cx }) => cx === x))}`).join(" ");
}
