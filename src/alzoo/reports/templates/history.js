// A patient's scores as a chart and a table. `visits` are { scan, row }, oldest first; `row` is absent until scored.
function historySection(visits, current, classes) {
  const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
  const section = document.getElementById("history-template").content.firstElementChild.cloneNode(true);
  const shown = classes.length === 2 ? classes.slice(1) : classes;
  const svg = section.querySelector("svg");
  const add = (tag, attributes, text = "") => {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
  };

  // Dates if every scan has one, else ages, else even steps.
  const clocks = [(scan) => Date.parse(scan.date), (scan) => parseFloat(scan.age), (scan, index) => index];
  const times = clocks
    .map((clock) => visits.map(({ scan }, index) => clock(scan, index)))
    .find((values) => values.every(Number.isFinite));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const x = (index) => (last > first ? 80 + (350 * (times[index] - first)) / (last - first) : 255);
  const y = (probability) => 200 - 170 * probability;

  for (const level of [0, 0.5, 1]) {
    add("path", { d: `M40 ${y(level)}H470`, stroke: "#d5dae0" });
    add("text", { x: 32, y: y(level) + 4, "text-anchor": "end", "font-size": 12 }, level.toFixed(1));
  }
  for (const index of new Set([0, visits.length - 1])) {
    add("text", { x: x(index), y: 220, "text-anchor": "middle", "font-size": 12 }, when(visits[index].scan));
  }
  shown.forEach((name, order) => {
    const colour = COLOURS[order % COLOURS.length];
    const scored = visits.flatMap(({ scan, row }, index) =>
      row?.status === "ok" ? [{ scan, cx: x(index), cy: y(row[`p_${name}`]) }] : [],
    );
    add("text", { x: 40 + 72 * order, y: 14, fill: colour, "font-size": 12, "font-weight": 650 }, `p(${name})`);
    add("polyline", { points: scored.map(({ cx, cy }) => `${cx},${cy}`).join(" "), fill: "none", stroke: colour });
    for (const { scan, cx, cy } of scored) {
      add("circle", { cx, cy, r: 3.5, fill: colour });
      if (scan === current) add("circle", { cx, cy, r: 7.5, fill: "none", stroke: colour });
    }
  });

  const head = section.querySelector("thead").insertRow();
  for (const text of ["Scan", "Predicted", ...shown.map((name) => `p(${name})`)]) {
    head.append(Object.assign(document.createElement("th"), { scope: "col", textContent: text }));
  }
  for (const { scan, row } of visits) {
    const line = section.querySelector("tbody").insertRow();
    const numbers = row?.status === "ok" && [row.prediction, ...shown.map((name) => row[`p_${name}`].toFixed(3))];
    const cells = [when(scan), ...(numbers || [row ? `No score: ${row.reason}` : "Waiting"])];
    for (const text of cells) line.insertCell().textContent = text;
    line.lastChild.colSpan = shown.length + 3 - cells.length;
  }
  return section;
}

function when(scan) {
  return scan.date || scan.session_id || (scan.age ? `age ${scan.age}` : scan.image.split("/").pop());
}
