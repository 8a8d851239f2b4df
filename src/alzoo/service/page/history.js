// A patient's other scans, scored one by one and added to the report.
import * as api from "./api.js";
import { drawChart } from "./chart.js";
import { $, addRow, element } from "./dom.js";
import { putSection } from "./report.js";

// The key holds the service's instance, so no score outlives the archive and the weights that gave it.
const remembered = new Map();

export async function addHistory({ scans }, { report, ...current }, model, signal) {
  const { instance } = api;
  const key = ({ number }) => JSON.stringify([instance, model.name, number]);
  remembered.set(key(current), current);
  const visits = scans.map((scan) => ({
    ...scan,
    current: scan.number === current.number,
    answer: remembered.get(key(scan)),
  }));
  putSection(section(visits, model));
  for (const visit of visits.filter(({ answer }) => !answer)) {
    visit.answer = await api
      .scoreArchived(visit, { model: model.name }, signal)
      .catch((error) => ({ reason: error.message }));
    if (signal.aborted) return;
    if (api.instance !== instance) visit.answer = { reason: "The service has restarted. Score the scan again." };
    if (visit.answer.status === "ok") remembered.set(key(visit), visit.answer);
    putSection(section(visits, model));
  }
}

function section(visits, model) {
  const section = $("history-template").content.firstElementChild.cloneNode(true);
  const classes = model.classes.length === 2 ? model.classes.slice(1) : model.classes;
  const ordered = visits.every(({ time }) => time !== null);
  section.querySelector("#unordered").hidden = ordered;
  drawChart(section.querySelector("svg"), visits, { ...model, classes, ordered });

  const headings = ["Scan", "Predicted", ...classes.map((name) => `p(${name})`)];
  section
    .querySelector("thead")
    .insertRow()
    .append(...headings.map((textContent) => element("th", { scope: "col", textContent })));
  for (const { label, answer } of visits) {
    const cells =
      answer?.status === "ok"
        ? [model.class_names[answer.prediction], ...classes.map((name) => answer[`p_${name}`].toFixed(3))]
        : [answer ? `No score: ${answer.reason}` : "Waiting"];
    const row = addRow(section.querySelector("tbody"), [label, ...cells]);
    row.lastChild.colSpan = headings.length - cells.length;
  }
  return section;
}
