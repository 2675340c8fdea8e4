// Sends a folder to the API a few files at a time, and adds up the reports.
import { call } from "./api.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 30e6;
const $ = (id) => document.getElementById(id);
const form = $("import");
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
let chosen = { folder: "", files: [] };
let isSending = false;

// `files` are {path, file}. If all lie in one folder, paths become relative to it.
function choose(files) {
  if (isSending) return;
  const tops = new Set(files.map(({ path }) => (path.includes("/") ? path.split("/")[0] : "")));
  const folder = tops.size === 1 ? [...tops][0] : "";
  const relative = files.map(({ path, file }) => ({ path: folder ? path.slice(folder.length + 1) : path, file }));
  // A table of weather goes after the pictures that it names.
  const isTable = ({ path }) => /\.xlsx$/i.test(path);
  chosen = { folder, files: relative.sort((a, b) => isTable(a) - isTable(b) || (a.path < b.path ? -1 : 1)) };
  $("chosen").textContent = plural(files.length, "file") + (folder && ` in ${folder}`);
  $("send").disabled = !files.length;
  if (!form.elements.dataset.value) form.elements.dataset.value = folder;
  followDataset();
}

async function walk(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((ok, fail) => entry.file(ok, fail)) }];
  const reader = entry.createReader();
  const found = [];
  // A reader gives about a hundred entries at a time.
  for (let entries; (entries = await new Promise((ok, fail) => reader.readEntries(ok, fail))).length; ) {
    found.push(await Promise.all(entries.map(walk)));
  }
  return found.flat(2);
}

// An existing dataset has its task already.
function followDataset() {
  const known = [...$("datasets").options].find((option) => option.value === form.elements.dataset.value.trim());
  if (known) form.elements.task.value = known.dataset.task;
}

function* batches(files) {
  let batch = [];
  for (const one of files) {
    batch.push(one);
    if (batch.length === BATCH_FILES || batch.reduce((bytes, { file }) => bytes + file.size, 0) > BATCH_BYTES) {
      yield batch;
      batch = [];
    }
  }
  if (batch.length) yield batch;
}

function show(total, heading) {
  const item = (textContent, className = "") => Object.assign(document.createElement("li"), { textContent, className });
  $("summary").textContent = `${heading} ${plural(total.imported, "image")}`;
  $("remarks").replaceChildren(
    item(`${plural(total.labelled, "label")} from folders, and ${plural(total.duplicates, "duplicate")} passed over.`),
    ...Object.entries(total.notes).map(([note, count]) => item(`${plural(count, "file")}: ${note}`)),
    ...total.rejected.map(({ path, reason }) => item(`Refused ${path}: ${reason}`, "bad")),
  );
}

async function send(settings, total) {
  for (const batch of batches(chosen.files)) {
    const body = new FormData();
    for (const [name, value] of [...settings, ["folder", chosen.folder]]) body.append(name, value);
    for (const { path, file } of batch) {
      body.append("paths", path);
      body.append("files", file, "upload");
    }
    const report = await call(form.action, body);
    for (const name of ["imported", "duplicates", "labelled"]) total[name] += report[name];
    for (const [note, count] of Object.entries(report.notes)) total.notes[note] = (total.notes[note] ?? 0) + count;
    total.rejected.push(...report.rejected);
    $("progress").value += batch.length;
    show(total, "Importing:");
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const settings = new FormData(form);
  const total = { imported: 0, duplicates: 0, labelled: 0, rejected: [], notes: {} };
  Object.assign($("progress"), { value: 0, max: chosen.files.length });
  $("send").disabled = $("failure").hidden = $("next").hidden = isSending = true;
  $("report").hidden = false;
  show(total, "Importing:");
  $("report").scrollIntoView({ block: "nearest" });
  try {
    await send(settings, total);
    show(total, "Imported");
  } catch (error) {
    show(total, "Stopped after");
    $("failure").textContent = `${error.message} Import again to carry on: nothing is stored twice.`;
    $("failure").hidden = false;
  }
  $("send").disabled = isSending = false;
  $("report").scrollIntoView({ block: "nearest" });
  $("next").hidden = !(total.imported + total.duplicates);
  for (const link of $("next").children) link.href = `${link.dataset.base}${encodeURIComponent(settings.get("dataset").trim())}/`;
});

for (const button of form.querySelectorAll("[data-opens]")) {
  const input = $(button.dataset.opens);
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => choose([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }))));
}
form.elements.dataset.addEventListener("input", followDataset);
// The whole page takes a drop, or a near miss would open the file in place of the page.
addEventListener("dragover", (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
});
addEventListener("dragleave", () => $("drop").classList.remove("over"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  try {
    choose((await Promise.all(entries.map(walk))).flat());
  } catch (error) {
    $("chosen").textContent = `The folder could not be read: ${error.message}`;
  }
});
addEventListener("beforeunload", (event) => isSending && event.preventDefault());
