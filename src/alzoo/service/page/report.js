// A result is the scan's own report, shown in place and offered as a file.
import { $, element } from "./dom.js";

let report; // the document to download
let styles = [];

export function hideReport() {
  $("result").hidden = true;
  $("report").replaceChildren();
  for (const style of styles) style.remove();
}

// `complete` resolves once nothing more will be added to the report. A download waits for it.
export async function showReport(name, answer, signal, complete = () => {}) {
  report = new DOMParser().parseFromString(answer.report, "text/html");
  const copies = (selector) => [...report.querySelectorAll(selector)].map((part) => document.importNode(part, true));
  styles = copies("head > style");
  document.head.append(...styles);
  $("report").replaceChildren(...copies("main > :not(h1, script)"));
  $("result-name").textContent = name;
  $("result").hidden = false;
  $("result-name").focus();

  const completed = complete();
  setBusy(false);
  $("download").onclick = async () => {
    setBusy(true);
    await completed;
    if (signal.aborted) return;
    save(`${name} ${answer.model} ${answer.weights.slice(0, 8)}`);
    setBusy(false);
  };
  await startViewer($("viewer"));
}

// Adds a section after the viewer, or replaces the one with its id.
export function putSection(section) {
  for (const page of [document, report]) {
    page.getElementById(section.id)?.remove();
    page.getElementById("viewer").after(page.importNode(section, true));
  }
}

function setBusy(busy) {
  $("download").disabled = busy;
  $("download").textContent = busy ? "Waiting for the history…" : "Download the report";
}

function save(name) {
  const href = URL.createObjectURL(
    new Blob([`<!DOCTYPE html>\n${report.documentElement.outerHTML}`], { type: "text/html" }),
  );
  element("a", { href, download: `${name.replace(/[^\p{L}\p{N}-]+/gu, "_")}.html` }).click();
  URL.revokeObjectURL(href);
}
