import { Outbox } from "./outbox.js";
import { SampleQueue } from "./sample-queue.js";

const STALL_MS = 400;
const DOUBLE_CLICK_MS = 250;
const $ = (id) => document.getElementById(id);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const setup = JSON.parse($("setup").textContent);
const buttons = [...document.querySelectorAll("[data-label]")];
const queue = new SampleQueue(setup.samplesUrl, setup.filter, setup.after);
const outbox = new Outbox(setup.account, { onChange: showSaving, onRefusal: (error) => showProblem(error.message) });
const given = [];
let position = 0;
let onScreen = null;
let isStalled = false;
let lastClick = 0;
let unlabelled = setup.unlabelled;

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

function showSaving(error) {
  const count = outbox.waiting.length;
  $("saving").textContent = count ? `${count} unsaved${error ? `. ${error.message}` : ""}` : "All saved";
  $("saving").className = `badge ${error ? "failed" : count ? "running" : "succeeded"}`;
}

function showStall(isOn) {
  isStalled = isOn;
  $("stage").classList.toggle("waiting", isOn);
  if (isOn) $("count").textContent = "Loading…";
}

async function goTo(index) {
  position = Math.min(index, queue.samples.length);
  onScreen = null;
  const stall = setTimeout(() => showStall(true), STALL_MS);
  const found = await queue.get(position).finally(() => {
    clearTimeout(stall);
    showStall(false);
  });
  onScreen = found?.picture ? found.sample : null;
  if (found && !found.picture) showProblem(`${found.sample.path} could not be loaded. Press a number to try again, or skip it.`);
  $("picture").replaceWith(found?.picture ?? Object.assign(new Image(), { id: "picture", hidden: true }));
  $("finished").hidden = Boolean(found);
  $("left-over").hidden = !unlabelled;
  $("count").textContent = `${(setup.total - unlabelled).toLocaleString("en")} of ${setup.total.toLocaleString("en")} labelled`;
  const facts = found ? [...found.sample.facts, ["File", found.sample.path.split("/").at(-1)]] : [];
  $("facts").replaceChildren(...facts.flatMap(([title, text]) => [element("dt", title), element("dd", text)]));
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.label === found?.sample.label);
}

function setLabel(sample, key) {
  unlabelled += !key - !sample.label;
  sample.label = key;
}

function label(button) {
  if (!onScreen) return goTo(position);
  const uuid = crypto.randomUUID();
  outbox.add(setup.labelsUrl, { uuid, sample: onScreen.id, label: button.dataset.label });
  given.push({ uuid, position, before: onScreen.label });
  setLabel(onScreen, button.dataset.label);
  $("last").replaceChildren("Last: ", button.querySelector(".chip").cloneNode(true));
  return goTo(position + 1);
}

function undo() {
  const last = given.pop();
  $("last").textContent = last ? "Undone." : "There is nothing to undo.";
  if (!last) return;
  outbox.add(`${setup.labelsUrl}${last.uuid}/undo/`, {});
  setLabel(queue.samples[last.position], last.before);
  return goTo(last.position);
}

// Actions run one after another, so quick keys are not lost in the moment a picture takes to appear.
let busy = Promise.resolve();
function act(action) {
  busy = busy.then(action).catch((error) => showProblem(`${error.message} Press a number to try again.`));
}

function listen(button, action) {
  button.addEventListener("click", (event) => {
    // Neither a double click nor an impatient key may label a picture that nobody has seen.
    if (button.dataset.label && event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS) return;
    lastClick = event.timeStamp;
    if (button.dataset.label && isStalled) return showProblem("That key was ignored, as the next picture had not appeared.");
    showProblem("");
    act(action);
  });
}

for (const button of buttons) listen(button, () => label(button));
listen($("undo"), undo);
listen($("back"), () => goTo(Math.max(position - 1, 0)));
listen($("skip"), () => goTo(position + 1));

const shortcuts = { u: $("undo"), z: $("undo"), backspace: $("undo"), arrowleft: $("back"), arrowright: $("skip") };
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  // By position too, since some keyboard layouts need Shift for digits.
  const digit = event.code.match(/^Digit(\d)$/)?.[1] ?? key;
  const button = shortcuts[key] ?? buttons.find((one) => one.dataset.key === digit);
  if (!button) return;
  event.preventDefault();
  // A key that is held down must not label a run of pictures unseen.
  if (!event.repeat || key.startsWith("arrow")) button.click();
});
addEventListener("beforeunload", (event) => outbox.waiting.length && event.preventDefault());

// Labels left from an earlier visit change what is in the queue, so they go first.
async function begin() {
  if (!outbox.waiting.length) return goTo(0);
  showStall(true);
  await outbox.send();
  if ($("problem").hidden) location.reload();
  else await goTo(0);
}

showSaving();
act(begin);
