// Labels wait in the browser's storage until the server has them, so a reload or an outage loses none.
// They are sent in order from whichever page is open, and each is harmless if it arrives twice.
import { call } from "./api.js";

const RETRY_MS = 2000;
const account = document.body.dataset.account;
const prefix = `skysift-outbox:${account}:`;
const badge = document.getElementById("saving");
const refusals = document.getElementById("refusals");
let sending = null;
let trouble = "";

// One entry for each request, so that two tabs never overwrite each other's.
export const waiting = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix)).sort();

export function keep(url, body) {
  // Ahead of all that wait, even if the clock has been put back.
  const newest = Number(waiting().at(-1)?.slice(prefix.length).split(":")[0] ?? 0);
  const stamp = Math.max(Date.now(), newest + 1);
  localStorage.setItem(`${prefix}${stamp}:${Math.random()}`, JSON.stringify({ url, body }));
  show();
}

export function add(url, body) {
  keep(url, body);
  send();
}

// Settles once nothing waits.
export function send() {
  show();
  return (sending ??= drain().finally(() => (sending = null)));
}

function show() {
  const count = waiting().length;
  badge.textContent = count ? `${count} unsaved${trouble && `. ${trouble}`}` : "All saved";
  badge.className = `badge ${count ? (trouble ? "failed" : "running") : "succeeded"}`;
  badge.hidden = !count && !document.getElementById("setup");
}

async function drain() {
  for (let key; (key = waiting()[0]); ) {
    const request = JSON.parse(localStorage.getItem(key));
    try {
      const answer = request && (await call(request.url, request.body, { "X-Account": account }));
      if (answer?.overruled) refuse(`${answer.overruled} of those labels had been replaced since, and were not undone.`);
    } catch (error) {
      if (!error.isFinal) {
        trouble = error.message;
        show();
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        continue;
      }
      refuse(`The server refused a change. ${error.message}`);
    }
    localStorage.removeItem(key);
    trouble = "";
    show();
  }
  // Another tab may have sent the last ones.
  trouble = "";
  show();
}

function refuse(text) {
  refusals.append(Object.assign(document.createElement("p"), { textContent: text }));
  refusals.hidden = false;
  dispatchEvent(new Event("refusal"));
}

addEventListener("beforeunload", (event) => waiting().length && event.preventDefault());
send();
