// The service's page. A result is the scan's own report, shown in place.
const $ = (id) => document.getElementById(id);
const SHOWN_PATIENTS = 500;
let models = [];
let patients = [];
let report = null; // the document to download
let work = new AbortController(); // a new choice cancels the last, whose answer must never appear under its name
const known = new Map(); // rows of archived scans, by model and number

const model = () => models[$("model").selectedIndex];
const patient = () => patients[$("patient").value];
const paragraph = (className, textContent) => Object.assign(document.createElement("p"), { className, textContent });

async function ask(path, options = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.token ?? ""}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached. Check that `alzoo serve` is still running.");
  });
  const content = await response.json().catch(() => ({}));
  if (response.status === 401) $("unlock").hidden = false;
  if (!response.ok && !content.status) throw new Error(content.detail ?? `The service answered ${response.status}.`);
  return content;
}

function clear() {
  work.abort();
  work = new AbortController();
  $("result").hidden = true;
  for (const id of ["status", "problem", "report"]) $(id).replaceChildren();
}

function fail(message) {
  $("status").textContent = "";
  $("problem").replaceChildren(paragraph("warning", message));
}

function request(path, explain, options) {
  return ask(`${path}?${new URLSearchParams({ model: model().name, explain })}`, { method: "POST", ...options });
}

// Shows the answer, and returns its row unless there is no score or another choice has been made since.
async function score(name, path, body) {
  clear();
  const { signal } = work;
  $("status").textContent = `Scoring ${name}…`;
  const answer = await request(path, true, { body, signal }).catch((error) => ({ reason: error.message }));
  if (signal.aborted) return;
  if (answer.status !== "ok") return fail(`No score for ${name}: ${answer.reason}`);

  const { report: html, ...row } = answer;
  report = new DOMParser().parseFromString(html, "text/html");
  const parts = report.querySelectorAll("main > :not(h1, script)");
  $("report").replaceChildren(...[...parts].map((part) => document.importNode(part, true)));
  $("result-name").textContent = name;
  $("status").textContent = `Scored ${name}: ${row.prediction}.`;
  $("result").hidden = false;
  $("result-name").focus();
  await startViewer($("viewer"));
  return signal.aborted ? undefined : row;
}

function scoreFile(files) {
  const [file] = files;
  if (!file) return;
  const limit = Number($("file").dataset.maxBytes);
  clear();
  if (files.length > 1) return fail("Give one file at a time. Put the files of a DICOM study in a zip.");
  if (file.size > limit) return fail(`No score for ${file.name}: it is over ${limit / 2 ** 20} MiB. Send the T1 series alone.`);
  const body = new FormData();
  body.append("file", file);
  score(file.name, "predict", body);
}

async function scoreArchived() {
  const { participant_id, scans } = patient();
  const current = scans[$("scan").selectedIndex];
  const key = (scan) => `${model().name}/${scan.number}`;
  const row = await score(`${participant_id}, ${when(current)}`, `archive/${current.number}/predict`);
  if (!row) return;
  const { signal } = work;
  known.set(key(current), row);
  const visits = scans.map((scan) => ({ scan, row: known.get(key(scan)) }));
  const draw = () => {
    for (const page of [document, report]) {
      page.getElementById("history")?.remove();
      page.getElementById("viewer").after(historySection(visits, current, model().classes));
    }
  };
  draw();
  for (const visit of visits.filter(({ row }) => !row)) {
    const path = `archive/${visit.scan.number}/predict`;
    visit.row = await request(path, false, { signal }).catch((error) => ({ reason: error.message }));
    if (signal.aborted) return;
    if (visit.row.status === "ok") known.set(key(visit.scan), visit.row);
    draw();
  }
}

function listPatients() {
  const text = $("search").value.trim().toLowerCase();
  const found = [...patients.entries()].filter(([, each]) => each.participant_id.toLowerCase().includes(text));
  const options = found.slice(0, SHOWN_PATIENTS).map(([index, each]) => new Option(each.participant_id, index));
  const more = found.length - options.length;
  const note = Object.assign(new Option(more ? `${more} more: use Find` : "Nobody matches", ""), { disabled: true });
  $("patient").replaceChildren(...options, ...(more || !found.length ? [note] : []));
  listScans();
}

function listScans() {
  const scans = patient()?.scans ?? [];
  $("scan").replaceChildren(...scans.map((scan) => new Option(`${when(scan)} (${scan.image.split("/").pop()})`)));
  $("scan").selectedIndex = scans.length - 1;
  $("score-archived").disabled = !scans.length;
  clear();
}

function showCaveats() {
  clear();
  $("caveats").replaceChildren(...model().caveats.map((text) => paragraph("caveat", text)));
}

async function start() {
  try {
    [models, patients] = await Promise.all([ask("models"), ask("archive")]);
  } catch (error) {
    return fail(error.message);
  }
  $("model").replaceChildren(...models.map((each) => new Option(`${each.name} (${each.classes.join(", ")})`)));
  $("unlock").hidden = true;
  $("chooser").hidden = false;
  $("archive").hidden = !patients.length;
  showCaveats();
  listPatients();
}

$("model").onchange = showCaveats;
$("search").oninput = listPatients;
$("patient").onchange = listScans;
$("scan").onchange = clear;
$("archive").onsubmit = (event) => {
  event.preventDefault();
  scoreArchived();
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = $("token").value.trim();
  start();
};
$("file").onchange = () => {
  scoreFile([...$("file").files]);
  $("file").value = ""; // so that the same file can be chosen again
};
// A drop anywhere counts: the browser would otherwise leave the page to open the file.
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  $("drop").classList.toggle("over", event.type === "dragover");
  if (event.type === "drop" && models.length) scoreFile([...event.dataTransfer.files]);
};
$("download").onclick = () => {
  const blob = new Blob([`<!DOCTYPE html>\n${report.documentElement.outerHTML}`], { type: "text/html" });
  const download = `${$("result-name").textContent.replace(/[^\p{L}\p{N}-]+/gu, "_")}.html`;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download });
  link.click();
  URL.revokeObjectURL(link.href);
};

const linked = new URLSearchParams(location.search).get("token");
if (linked) sessionStorage.token = linked;
history.replaceState(null, "", location.pathname); // keeps the token off the screen and out of bookmarks
start();
