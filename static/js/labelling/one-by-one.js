// One key labels the picture and shows the next, which is loaded and decoded already.
import * as outbox from "../outbox.js";
import * as beside from "./beside.js";
import { $, afterPaint, chip, element, number, setup, showProblem, verdictButtons } from "./page.js";
import * as queue from "./queue.js";
import { drawContrast } from "./viewer.js";

const STALL_MS = 400;
const DOUBLE_CLICK_MS = 250;
const RECHECK_MS = 5000;
// Enough in hand to ride out a short outage, and few enough that the order follows what the probe learns.
const IN_HAND = 16;
const REFILL_AT = 10;
const DECODED_AHEAD = 4;

const samples = [];
const given = [];
let pictures = new Map();
let position = 0;
let onScreen = null;
// Until the first picture appears, and whenever the next one is late.
let isStalled = true;
let stalls = 0;
let lastClick = 0;
let refilling = null;
let ranShortAt = -Infinity;
let recheck = null;

// A picture that fails is null, and is asked for again next time.
async function loadPicture(sample) {
  const picture = element("img", { src: sample.image, alt: sample.path, id: "picture", draggable: false });
  try {
    await picture.decode();
    return picture;
  } catch {
    pictures.delete(sample);
    return null;
  }
}

function loadAhead() {
  const near = samples.slice(Math.max(position - 1, 0), position + DECODED_AHEAD + 1);
  pictures = new Map(near.map((sample) => [sample, pictures.get(sample) ?? loadPicture(sample)]));
  near.forEach(beside.load);
  // The rest go to the browser's cache one at a time, so that they never hold up the next picture.
  let earlier = Promise.all(pictures.values());
  for (const sample of samples.slice(position + DECODED_AHEAD + 1)) {
    earlier = sample.cached ??= earlier.then(() => fetch(sample.image, { priority: "low" }).then((response) => response.blob())).then(() => {}, () => {});
  }
}

function refill() {
  const wanted = IN_HAND - (samples.length - position);
  refilling ??= queue
    .take(wanted)
    .then((more) => {
      if (more.length < wanted) ranShortAt = Date.now();
      samples.push(...more);
      loadAhead();
    })
    .finally(() => (refilling = null));
  return refilling;
}

function keepAhead() {
  loadAhead();
  if (samples.length - position <= REFILL_AT && Date.now() - ranShortAt > RECHECK_MS) refill().catch(() => {});
}

function showStall(isOn) {
  isStalled = isOn;
  stalls += isOn;
  $("stage").classList.toggle("waiting", isOn);
  if (isOn) $("count").textContent = "Loading…";
  else queue.showCount();
}

async function goTo(index) {
  clearTimeout(recheck);
  position = Math.min(index, samples.length);
  onScreen = null;
  const stall = setTimeout(() => showStall(true), STALL_MS);
  try {
    if (position === samples.length) await refill();
    const sample = samples[position];
    if (!pictures.has(sample)) loadAhead();
    show(sample, sample && (await pictures.get(sample)));
    afterPaint(keepAhead);
  } catch (error) {
    show(null, null);
    $("finished").hidden = true;
    throw error;
  } finally {
    clearTimeout(stall);
    showStall(false);
    // Colleagues may give pictures up, and the server may come back.
    if (!onScreen) recheck = setTimeout(() => act(() => onScreen || goTo(position)), RECHECK_MS);
  }
}

function show(sample, picture) {
  onScreen = picture ? sample : null;
  $("picture").replaceWith(picture ?? element("img", { id: "picture", hidden: true }));
  drawContrast();
  if (sample && !picture) showProblem(`${sample.path} could not be loaded. It will be tried again, or you can skip it.`);
  else if ($("problem").textContent.includes("tried again")) showProblem("");
  $("finished").hidden = Boolean(sample);
  if (!sample && queue.state.counts) showWhatIsLeft();
  $("accept").disabled = !sample?.suggestion;
  $("suggestion").replaceChildren(...(sample?.suggestion ? ["Suggested: ", chip(sample.suggestion)] : ["No suggestion"]));
  $("keep").disabled = !sample?.label || sample.is_blind;
  $("present").replaceChildren(...($("keep").disabled ? [] : [chip(sample.label)]));
  $("note").textContent = sample?.note ?? "";
  for (const button of verdictButtons) button.ariaPressed = button.dataset.label === sample?.label;
  for (const link of document.querySelectorAll("[data-page]")) {
    // Either page would show the first opinion to someone who is asked for a second.
    link.hidden = !sample || sample.is_second;
    if (sample) link.href = `${setup.pagesUrl}${link.dataset.page}/${sample.id}/`;
  }
  beside.show(sample);
}

function showWhatIsLeft() {
  const { counts, withColleagues } = queue.state;
  const left = { colleagues: withColleagues, open: withColleagues ? 0 : counts.open, later: counts.later, disputed: counts.disputed };
  for (const line of $("finished").querySelectorAll("[data-left]")) {
    line.hidden = !(left[line.dataset.left] > 0);
    line.querySelector("strong").textContent = number(left[line.dataset.left]);
  }
}

function label(verdictFor) {
  if (!onScreen) return goTo(position);
  const [sample, uuid, verdict] = [onScreen, crypto.randomUUID(), verdictFor(onScreen)];
  if (!verdict) return;
  // A picture that has a label keeps it, and stays where it is under Review.
  if (verdict === "later" && !sample.is_blind) return goTo(position + 1);
  if (beside.stopPeeking()) return showProblem("That was a neighbouring frame. This is the picture to label: press the key again.");
  outbox.keep(setup.labelsUrl, { uuid, ...queue.asLabel(sample, verdict) });
  afterPaint(outbox.send);
  given.push({ uuid, sample, before: sample.label });
  queue.setLabel(sample, verdict);
  $("last").replaceChildren("Last: ", chip(verdict));
  return goTo(position + 1);
}

function undo() {
  const last = given.pop();
  $("last").textContent = last ? "Undone." : "There is nothing to undo.";
  if (!last) return;
  outbox.add(`${setup.labelsUrl}${last.uuid}/undo/`, {});
  queue.setLabel(last.sample, last.before, given.some(({ sample }) => sample === last.sample));
  queue.leaseAgain();
  return goTo(samples.indexOf(last.sample));
}

// Actions run one after another, so quick keys are not lost in the moment a picture takes to appear.
let busy = Promise.resolve();
function act(action) {
  busy = busy.then(action).catch((error) => showProblem(`${error.message} It will be tried again.`));
}

function listen(button, action) {
  button.addEventListener("click", () => {
    showProblem("");
    act(action);
  });
}

// Neither a double click nor an impatient key may label a picture that nobody has seen.
function listenForVerdict(button, verdictFor) {
  button.addEventListener("click", (event) => {
    if (event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS) return;
    lastClick = event.timeStamp;
    const [ignore, stallsBefore] = [() => showProblem("That key was ignored, as the next picture had not appeared."), stalls];
    if (isStalled) return ignore();
    showProblem("");
    act(() => (stalls === stallsBefore ? label(verdictFor) : ignore()));
  });
}

for (const button of verdictButtons) listenForVerdict(button, () => button.dataset.label);
listenForVerdict($("accept"), (sample) => sample.suggestion);
listenForVerdict($("keep"), (sample) => sample.label);
listen($("undo"), undo);
listen($("back"), () => goTo(Math.max(position - 1, 0)));
listen($("skip"), () => goTo(position + 1));

// What colleagues have labelled or taken meanwhile is not asked about.
queue.state.onLost = (lost) => {
  const ahead = samples.splice(position + 1);
  samples.push(...ahead.filter((sample) => !lost.includes(sample)));
};
act(() => goTo(0));
