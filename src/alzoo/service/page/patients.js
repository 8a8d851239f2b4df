// The choice of a patient and a scan from the archive.
import { $ } from "./dom.js";

const MAX_LISTED = 500;
let patients = [];
let listed = [];

export const patientOf = (number) => patients.find(({ scans }) => scans.some((scan) => scan.number === number));

export function choice() {
  const patient = listed[$("patient").selectedIndex];
  return { patient, scan: patient?.scans[$("scan").selectedIndex] };
}

// The scan that was chosen stays chosen. If it has left the archive, no other takes its place.
export function listPatients(served) {
  const { scan } = choice();
  patients = served;
  $("archive").hidden = !patients.length;
  search();
  if (!scan) return;
  $("patient").selectedIndex = listed.indexOf(patientOf(scan.number));
  listScans(scan.number);
}

function search() {
  const typed = $("search").value.trim();
  const text = typed.toLowerCase();
  const found = patients.filter(({ participant_id }) => participant_id.toLowerCase().includes(text));
  const rank = ({ participant_id: id }) => (id === typed ? 0 : id.toLowerCase() === text ? 1 : 2);
  listed = found.sort((one, other) => rank(one) - rank(other)).slice(0, MAX_LISTED);
  $("patient").replaceChildren(...listed.map(({ participant_id }) => new Option(participant_id)));

  // Enter scores the chosen patient, so nobody is chosen from several that match equally well.
  const tied = typed && found.length > 1 && rank(found[0]) === rank(found[1]);
  if (tied) $("patient").selectedIndex = -1;
  if (!found.length) $("matches").textContent = `No patient matches “${typed}”.`;
  else if (found.length > MAX_LISTED)
    $("matches").textContent = `${MAX_LISTED} of ${found.length} are listed. Use Find.`;
  else $("matches").textContent = tied ? `${found.length} patients match. Choose one.` : "";
  listScans();
}

function listScans(number) {
  const scans = choice().patient?.scans ?? [];
  const wanted = scans.find((scan) => scan.number === number) ?? scans.at(-1);
  $("scan").replaceChildren(...scans.map((scan) => new Option(scan.label, scan.number, false, scan === wanted)));
  $("score-archived").disabled = !wanted;
}

$("search").addEventListener("input", search);
$("patient").addEventListener("change", () => listScans());
