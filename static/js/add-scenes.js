// Files go up one at a time, with their paths, and the form then starts the import.
import { call } from "./api.js";

const form = document.getElementById("add");
const [problem, sending] = ["problem", "sending"].map((id) => document.getElementById(id));
const pathOf = (file) => file.webkitRelativePath || file.name;
const USEFUL = /\.((geo|g)?tiff?|jp2|zip|xml|json)$/i;
// After a failure, only the rest is sent.
const sent = new Set();

async function send(files) {
  if (files.length && form.elements.path?.value) throw new Error("Give either files or a folder on the server.");
  if ([...sent].some((file) => !files.includes(file))) {
    form.elements.upload.value = crypto.randomUUID();
    sent.clear();
  }
  const bar = sending.querySelector("progress");
  [bar.max, bar.value] = [files.reduce((sum, file) => sum + file.size, 1), 0];
  for (const [index, file] of files.entries()) {
    sending.hidden = false;
    sending.querySelector("p").textContent = `Sending ${index + 1} of ${files.length}: ${file.name}`;
    const body = new FormData();
    for (const [name, value] of Object.entries({ upload: form.elements.upload.value, path: pathOf(file), file })) body.append(name, value);
    if (!sent.has(file)) await call(form.dataset.partUrl, body);
    sent.add(file);
    bar.value += file.size;
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  [button.disabled, problem.hidden] = [true, true];
  try {
    const [chosen, inFolder] = [...form.querySelectorAll("[type=file]")].map((input) => [...input.files]);
    await send([...chosen, ...inFolder.filter(({ name }) => USEFUL.test(name))]);
    form.submit();
  } catch (error) {
    [problem.textContent, problem.hidden, sending.hidden, button.disabled] = [error.message, false, true, false];
  }
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
