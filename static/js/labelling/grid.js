// Many pictures at once: select some, and one key labels them all. One undo takes that back.
import * as outbox from "../outbox.js";
import { $, chip, element, number, setup, showProblem, verdictButtons } from "./page.js";
import * as queue from "./queue.js";

const { source } = setup.wish;
const isTimeline = source === "timeline";
const PAGE = { timeline: 300, like: 120 }[source] ?? 60;
const RECHECK_MS = 3000;

const samples = [];
const selected = new Set();
const given = [];
// Where a range starts. On the timeline it is null except between a range's two clicks.
let anchor = null;
// On the timeline, the class that the next range gets.
let brush = null;
let isLoading = false;
// Selecting all must not reach pictures that nobody has scrolled to.
const seen = new WeakSet();
const watcher = new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && seen.add(entry.target)), { threshold: 0.5 });

function draw(sample) {
  const verdict = sample.label || sample.is_disputed ? [chip(sample.label || "disputed")] : [];
  const guess = sample.suggestion && sample.suggestion !== sample.label && (!sample.label || !sample.is_blind);
  const lines = [
    ...(verdict.length || guess ? verdict : [chip("")]),
    ...(guess ? [element("span", { className: "guess", title: "Suggested" }, chip(sample.suggestion), "?")] : []),
    ...sample.note.split("\n").filter(Boolean).map((line) => element("span", { title: line }, line)),
    element("span", { className: "muted", title: sample.path }, isTimeline ? sample.caption.split(" ")[1] : sample.caption),
  ];
  sample.tile.lastChild.replaceChildren(...lines);
  sample.tile.classList.toggle("done", Boolean(sample.isDone));
}

function drawSelection() {
  for (const sample of samples) sample.tile.ariaChecked = selected.has(sample);
  for (const button of verdictButtons) button.ariaPressed = button.dataset.label === brush;
  const chosen = [...selected];
  $("accept").disabled = !chosen.some((sample) => sample.suggestion);
  $("keep").disabled = !chosen.some((sample) => sample.label);
  const hint = isTimeline && anchor ? "Now click the last frame." : brush ? "Click the first frame, then the last." : "";
  $("selected").textContent = hint || (chosen.length ? `${number(chosen.length)} selected` : "Nothing selected");
}

function choose(sample, extends_) {
  showProblem("");
  if (anchor && (extends_ || isTimeline)) {
    const [first, last] = [samples.indexOf(anchor), samples.indexOf(sample)].sort((a, b) => a - b);
    for (const one of samples.slice(first, last + 1)) selected.add(one);
    anchor = isTimeline ? null : sample;
    if (brush) label(giving(brush));
  } else {
    if (isTimeline) selected.clear();
    if (!selected.delete(sample)) selected.add(sample);
    anchor = sample;
  }
  drawSelection();
}

function clear() {
  selected.clear();
  anchor = null;
}

// Giving a picture its own label again would count it as checked, which a sweep over a range is not.
function giving(verdict) {
  const isSkipped = (sample) => (verdict === "later" && !sample.is_blind) || (isTimeline && sample.label === verdict);
  return (sample) => (isSkipped(sample) ? "" : verdict);
}

function label(verdictFor) {
  const changes = [...selected].map((sample) => ({ sample, verdict: verdictFor(sample), before: sample.label, wasDone: sample.isDone })).filter(({ verdict }) => verdict);
  const replaced = changes.filter(({ sample, verdict, before }) => (before ? before !== verdict : sample.is_disputed)).length;
  $("last").textContent = `Labelled ${number(changes.length)}${replaced ? `, replacing ${number(replaced)}` : ""}.`;
  clear();
  if (!changes.length) return;
  const uuids = [];
  for (let start = 0; start < changes.length; start += setup.maxAtOnce) {
    const labels = changes.slice(start, start + setup.maxAtOnce).map(({ sample, verdict }) => queue.asLabel(sample, verdict));
    uuids.push(crypto.randomUUID());
    outbox.add(setup.batchesUrl, { uuid: uuids.at(-1), labels });
  }
  given.push({ uuids, changes });
  for (const { sample, verdict } of changes) change(sample, verdict, true);
  document.querySelector("[aria-current] [data-size]")?.remove();
  if (!$("more").hidden && samples.every((sample) => sample.isDone)) more();
}

function change(sample, verdict, isDone) {
  queue.setLabel(sample, verdict, Boolean(isDone));
  sample.isDone = isDone;
  draw(sample);
}

function undo() {
  const last = given.pop();
  $("last").textContent = last ? `Undid ${number(last.changes.length)}.` : "There is nothing to undo.";
  if (!last) return;
  for (const uuid of last.uuids) outbox.add(`${setup.batchesUrl}${uuid}/undo/`, {});
  for (const { sample, before, wasDone } of last.changes) change(sample, before, wasDone);
  queue.leaseAgain();
  last.changes[0].sample.tile.scrollIntoView({ block: "nearest" });
}

function add(sample) {
  const previous = samples.at(-1);
  if (!previous || previous.heading !== sample.heading) {
    const [tiles, members] = [element("div", { className: "gallery" }), []];
    const selectAll = element("button", { className: "small", onclick: () => selectUndone(members) }, "Select these");
    const head = sample.heading ? [element("div", { className: "row" }, element("h2", {}, sample.heading), selectAll)] : [];
    sample.section = { tiles, members };
    $("tiles").append(element("section", { className: "stack" }, ...head, tiles));
  }
  sample.section ??= previous.section;
  const picture = element("img", { src: sample.thumbnail, alt: sample.path, loading: "lazy", draggable: false });
  sample.tile = element("div", { className: "tile", role: "checkbox", tabIndex: previous ? -1 : 0 }, picture, element("div"));
  sample.tile.addEventListener("click", (event) => choose(sample, event.shiftKey));
  sample.tile.addEventListener("focus", () => preview(sample));
  sample.section.tiles.append(sample.tile);
  watcher.observe(sample.tile);
  sample.section.members.push(sample);
  samples.push(sample);
  draw(sample);
}

function selectUndone(among) {
  for (const sample of among) if (!sample.isDone) selected.add(sample);
  drawSelection();
}

let previewed = null;
function preview(sample) {
  (previewed ?? samples[0]).tile.tabIndex = -1;
  sample.tile.tabIndex = 0;
  previewed = sample;
  for (const part of [$("preview"), ...$("preview").children]) part.hidden = false;
  $("preview-picture").src = sample.thumbnail;
  for (const link of document.querySelectorAll("[data-page]")) link.href = `${setup.pagesUrl}${link.dataset.page}/${sample.id}/`;
}

async function more() {
  if (isLoading) return;
  isLoading = true;
  try {
    const found = await queue.take(PAGE);
    found.forEach(add);
    showProblem("");
    $("more").hidden = !found.length || source === "like" || (found.length < PAGE && source !== "suggestion");
    $("finished").hidden = samples.length > 0;
    $("colleagues").hidden = !queue.state.withColleagues;
    $("colleagues").querySelector("strong").textContent = number(queue.state.withColleagues);
    if (source === "like" && !found.length) setTimeout(more, RECHECK_MS);
    if (samples.length > found.length) found[0]?.tile.scrollIntoView({ block: "center" });
    drawSelection();
  } catch (error) {
    showProblem(error.message);
    $("more").hidden = false;
  } finally {
    isLoading = false;
  }
}

// The nearest tile in that direction, whatever the sections and the width of the window.
function neighbour(sample, key) {
  const index = samples.indexOf(sample);
  if (key === "ArrowLeft" || key === "ArrowRight") return samples[index + (key === "ArrowLeft" ? -1 : 1)];
  const from = sample.tile.getBoundingClientRect();
  const onward = key === "ArrowUp" ? samples.slice(0, index).reverse() : samples.slice(index + 1);
  const beyond = onward.slice(0, 60).map((one) => [one, one.tile.getBoundingClientRect()]).filter(([, box]) => box.top !== from.top);
  const row = beyond.filter(([, box]) => box.top === beyond[0][1].top);
  return row.sort(([, a], [, b]) => Math.abs(a.left - from.left) - Math.abs(b.left - from.left))[0]?.[0];
}

addEventListener("keydown", (event) => {
  const focused = samples.find((sample) => sample.tile === event.target);
  if (event.altKey || event.metaKey || !samples.length || (!focused && event.target !== document.body)) return;
  if (event.key.startsWith("Arrow")) (focused ? neighbour(focused, event.key) : (previewed ?? samples[0]))?.tile.focus();
  else if (event.key === " " && focused) choose(focused, event.shiftKey);
  else return;
  event.preventDefault();
});

function listen(button, action) {
  button.addEventListener("click", () => {
    showProblem("");
    try {
      action();
    } catch (error) {
      showProblem(`That was not stored. ${error.message}`);
    }
    drawSelection();
  });
}

for (const button of verdictButtons) {
  listen(button, () => {
    if (selected.size) label(giving(button.dataset.label));
    else if (!isTimeline) return showProblem("Select some pictures first.");
    else brush = brush === button.dataset.label ? null : button.dataset.label;
  });
}
listen($("accept"), () => label((sample) => sample.suggestion));
listen($("keep"), () => label((sample) => sample.label));
listen($("undo"), undo);
listen($("all"), () => selectUndone(samples.filter((sample) => seen.has(sample.tile))));
listen($("none"), () => {
  clear();
  brush = null;
});
listen($("more"), more);
$("enlarge").addEventListener("click", () => ($("large-picture").src = previewed.image));

queue.state.onLost = (lost) => {
  for (const sample of lost) {
    sample.note = "With a colleague now";
    sample.isDone = true;
    selected.delete(sample);
    draw(sample);
  }
  drawSelection();
};
more();
