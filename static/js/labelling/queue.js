// This tab's pictures. The server keeps them from other tabs for as long as someone works here.
import { call } from "../api.js";
import * as outbox from "../outbox.js";
import { $, number, setup } from "./page.js";

const RENEW_MS = 60_000;
const IDLE_MS = 10 * 60_000;
const visit = crypto.randomUUID();
// The page that this one replaces may not have been able to give up its pictures.
const previous = sessionStorage.getItem("skysift-visit");
sessionStorage.removeItem("skysift-visit");
const ask = (more) => ({ ...setup.wish, visit, ...more });
const isSequential = ["all", "timeline"].includes(setup.wish.source);
let lastId = null;
let lastActive = Date.now();
let lastRenewed = Date.now();
let hasBegun = false;

export const state = { counts: null, withColleagues: 0, onLost: () => {} };
// Every picture that this tab was given and has not labelled.
const unfinished = new Set();
// The ids that this tab has labelled, oldest first.
const finished = [];

export async function take(count) {
  // Labels left from an earlier visit change what is in the queue, so they go first.
  if (!hasBegun) await outbox.send();
  const cursor = isSequential && lastId ? { sample: lastId } : {};
  const [asked, wasSaved] = [[...unfinished], !outbox.waiting().length];
  const knownToServer = wasSaved ? finished.length : 0;
  const keep = asked.map(({ id, as_of }) => ({ id, as_of }));
  const answer = await call(setup.queueUrl, ask({ count, keep, ...cursor, ...(previous && !hasBegun ? { release: previous } : {}) }));
  [hasBegun, lastRenewed] = [true, Date.now()];
  lastId = answer.results.at(-1)?.id ?? lastId;
  if (count) state.withColleagues = answer.with_colleagues;
  if (!state.counts || (wasSaved && !outbox.waiting().length)) state.counts = { ...answer.counts, total: Object.values(answer.counts).reduce((sum, one) => sum + one) };
  showCount();
  if (!answer.held) return answer.results;
  // An undo that is still on its way would make its picture look taken.
  const lost = asked.filter((sample) => wasSaved && unfinished.has(sample) && !answer.held.includes(sample.id));
  for (const sample of lost) unfinished.delete(sample);
  if (lost.length) state.onLost(lost);
  // A lease that ran out may have been given to this tab anew, and so may a picture whose label is on its way.
  const seen = new Set([...[...unfinished].map(({ id }) => id), ...finished.slice(knownToServer)]);
  const fresh = answer.results.filter(({ id }) => !seen.has(id));
  for (const sample of fresh) unfinished.add(sample);
  return fresh;
}

export const asLabel = (sample, label) => ({ sample: sample.id, sha256: sample.sha256, label, is_blind: sample.is_blind, suggestion: sample.suggestion, as_of: sample.as_of });

export function setLabel(sample, verdict, isFinished = true) {
  if (isFinished) {
    unfinished.delete(sample);
    finished.push(sample.id);
  } else if (setup.isLeased) unfinished.add(sample);
  if (sample.is_open) state.counts.open += !verdict - !sample.label;
  sample.label = verdict;
  showCount();
}

// A label ends its picture's lease, so after an undo it must be taken again.
export const leaseAgain = () => outbox.send().then(() => take(0)).catch(() => {});

export function showCount() {
  if (!state.counts) return;
  const { total, open } = state.counts;
  $("count").textContent = `${number(Math.max(open, 0))} of ${number(total)} left to label`;
}

function renew() {
  if (hasBegun && Date.now() - lastActive < IDLE_MS && Date.now() - lastRenewed > RENEW_MS / 2) {
    lastRenewed = Date.now();
    take(0).catch(() => {});
  }
}

setInterval(renew, RENEW_MS);
for (const kind of ["keydown", "pointermove"]) {
  addEventListener(kind, () => {
    const wasAway = Date.now() - lastRenewed > 2 * RENEW_MS;
    lastActive = Date.now();
    if (wasAway) renew();
  });
}
addEventListener("pagehide", () => {
  sessionStorage.setItem("skysift-visit", visit);
  // Pictures whose labels still wait stay leased. The rest are free at once.
  if (!outbox.waiting().length) call(setup.queueUrl, ask({ count: 0, release: visit }), {}, { keepalive: true }).catch(() => {});
});
// A page that comes back from the browser's cache has given up its pictures.
addEventListener("pageshow", (event) => event.persisted && location.reload());
