// Choosing the files to import.
import { Report, plural } from "./report.js";
import { send } from "./sending.js";

const $ = (id) => document.getElementById(id);
const form = $("import");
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

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const settings = new FormData(form);
  $("send").disabled = $("failure").hidden = $("next").hidden = isSending = true;
  $("report").hidden = false;
  const report = new Report(chosen.files.length);
  $("report").scrollIntoView({ block: "nearest" });
  try {
    await send(form, [...settings, ["folder", chosen.folder || (chosen.files.length > 1 ? "." : "")]], chosen.files, report);
    report.finish("Imported");
  } catch (error) {
    report.finish("Stopped after");
    report.waiting(`${error.message} Import again to carry on: nothing is stored twice.`);
  }
  $("send").disabled = isSending = false;
  $("next").hidden = !(report.total.imported + report.total.duplicates);
  $("report").scrollIntoView({ block: "nearest" });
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
