// From a choice to its result.
import * as api from "./api.js";
import { $, element } from "./dom.js";
import { addHistory } from "./history.js";
import { chosenModel, listModels } from "./models.js";
import { choice, listPatients, patientOf } from "./patients.js";
import { hideReport, showReport } from "./report.js";
import { formOf, listSeries, onUpload } from "./uploads.js";

let work = new AbortController();
let listedInstance;
let limits;

// A new choice cancels the last, whose answer must never appear under its name.
function clear() {
  work.abort();
  work = new AbortController();
  hideReport();
  $("series").hidden = true;
  for (const id of ["status", "problem"]) $(id).replaceChildren();
  return work.signal;
}

function fail(error, prefix = "") {
  if (error instanceof api.Locked) $("unlock").hidden = false;
  $("status").textContent = "";
  $("problem").replaceChildren(element("p", { className: "warning", textContent: prefix + error.message }));
}

async function loadLists() {
  const [models, patients, health] = await Promise.all(["models", "archive", "health"].map((path) => api.ask(path)));
  [listedInstance, limits] = [api.instance, health];
  listModels(models);
  listPatients(patients);
  $("unlock").hidden = true;
  $("chooser").hidden = false;
}

// `request` gets the answer, and `show` shows it. In between, a restart of the service renews the lists.
async function score(name, request, show) {
  const signal = clear();
  $("status").textContent = `Scoring ${name}…`;
  try {
    const answer = await request({ model: chosenModel().name, explain: true }, signal).finally(
      () => api.instance !== listedInstance && loadLists(),
    );
    signal.throwIfAborted();
    const decision = chosenModel().class_names[answer.prediction];
    $("status").textContent = decision ? `Scored ${name}: ${decision}.` : "";
    await show(answer, signal);
  } catch (error) {
    if (!signal.aborted) fail(error, `No score for ${name}: `);
  }
}

function scoreArchived({ patient, scan }) {
  const request = (query, signal) => api.scoreArchived(scan, query, signal);
  score(`${patient.participant_id}, ${scan.label}`, request, (answer, signal) => {
    if (answer.status !== "ok") throw new Error(answer.reason);
    const owner = patientOf(answer.number);
    const { label } = owner.scans.find(({ number }) => number === answer.number);
    return showReport(`${owner.participant_id}, ${label}`, answer, signal, () =>
      addHistory(owner, answer, chosenModel(), signal),
    );
  });
}

// The service keeps no upload, so the files are sent again with the user's choice of series.
function scoreUpload(name, files, scan = "") {
  const request = async (query, signal) =>
    api.post("predict", { ...query, scan }, { body: formOf(await files, limits), signal });
  score(name, request, (answer, signal) => {
    listSeries(answer, (chosen) => scoreUpload(name, files, chosen));
    if (answer.status === "ok")
      return showReport(answer.scans.find(({ scan }) => scan === answer.scan).label, answer, signal);
    if (!answer.scans.some(({ reason }) => !reason)) throw new Error(answer.reason);
    $("status").textContent = `Several series in ${name} can be scored. Choose one.`;
  });
}

function unlock(token) {
  if (token) sessionStorage.token = token.trim();
  clear();
  loadLists().catch(fail);
}

for (const id of ["model", "patient", "scan"]) $(id).addEventListener("change", clear);
$("search").addEventListener("input", clear);
onUpload(scoreUpload);
$("archive").onsubmit = (event) => {
  event.preventDefault();
  scoreArchived(choice());
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  unlock($("token").value);
};

unlock(new URLSearchParams(location.search).get("token"));
history.replaceState(null, "", location.pathname); // keeps the token off the screen and out of bookmarks
