// What the user drops or chooses, as a list of { path, file }, and the series that the service found in it.
import { $, addRow, element } from "./dom.js";

// `handle` gets a name for the upload and a promise of its files, since a large folder takes a while to list.
export function onUpload(handle) {
  for (const input of [$("file"), $("folder")]) {
    input.onchange = () => {
      const files = [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
      input.value = ""; // so that the same files can be chosen again
      handle(nameOf(files.map(({ path }) => path.split("/")[0])), files);
    };
  }
  // A drop anywhere counts: the browser would otherwise leave the page to open the file.
  document.ondragover =
    document.ondragleave =
    document.ondrop =
      (event) => {
        event.preventDefault();
        $("drop").classList.toggle("over", event.type === "dragover");
        if (event.type !== "drop" || $("chooser").hidden) return;
        const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
        const dropped = items.map((item) =>
          item.webkitGetAsEntry()?.isDirectory ? item.webkitGetAsEntry() : item.getAsFile(),
        );
        if (dropped.length) handle(nameOf(dropped.map(({ name }) => name)), filesIn(dropped));
      };
}

export function formOf(files, { max_upload_bytes, max_upload_files }) {
  const bytes = files.reduce((sum, { file }) => sum + file.size, 0);
  if (!files.length) throw new Error("It holds no files.");
  if (bytes > max_upload_bytes)
    throw new Error(`It is over ${max_upload_bytes / 2 ** 20} MiB. Send the T1 series alone.`);
  if (files.length > max_upload_files)
    throw new Error(`It has over ${max_upload_files} files. Send the T1 series alone.`);
  const form = new FormData();
  for (const { path, file } of files) form.append("file", file, path);
  return form;
}

// `choose` gets the name of the series that the user asks for.
export function listSeries({ scans = [], scan: scored }, choose) {
  $("series").hidden = scans.length < 2;
  $("series").tBodies[0].replaceChildren();
  for (const { scan, label, reason } of scans) {
    const button = element("button", {
      textContent: "Score this series",
      ariaLabel: `Score ${label}`,
      onclick: () => choose(scan),
    });
    addRow($("series").tBodies[0], [
      label,
      reason ? `Not usable: ${reason}` : scan === scored ? "Scored below" : button,
    ]);
  }
}

function nameOf(names) {
  const { size } = new Set(names);
  return size === 1 ? names[0] : size ? `${size} files` : "the folder";
}

async function filesIn(entries) {
  const lists = entries.map(async (entry) => {
    if (entry instanceof File) return { path: entry.name, file: entry };
    if (entry.isFile) return { path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) };
    const reader = entry.createReader();
    const children = [];
    for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) children.push(...batch);
    return filesIn(children);
  });
  return (await Promise.all(lists)).flat();
}
