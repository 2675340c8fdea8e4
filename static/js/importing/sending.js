// Sends files to the API a few at a time. It waits out a lost connection, and remembers what is done.
import { call } from "../api.js";

const BATCH_FILES = 50;
const BATCH_BYTES = 30e6;
const MAX_PICTURE_BYTES = 100e6;
const MAX_PACK_BYTES = 8 * 2 ** 30 - 1e6;
const PACK = /\.(zip|mp4|m4v|mov|mkv|webm|avi|ts|mts|mpe?g|flv|wmv|asf|ogv|dav|h26[45])$/i;
const MAX_SERVER_ERRORS = 4;
const MEMORY = "skysift-import ";
const MEMORY_MS = 24 * 3600 * 1000;
const pause = (seconds) => new Promise((resume) => setTimeout(resume, seconds * 1000));
const isPack = ({ path, file }) => PACK.test(path) || file.size > MAX_PICTURE_BYTES;

function* batches(files) {
  let batch = [];
  for (const one of files) {
    if (batch.length && (isPack(one) || isPack(batch[0]) || batch.length === BATCH_FILES || batch.reduce((bytes, { file }) => bytes + file.size, 0) > BATCH_BYTES)) {
      yield batch;
      batch = [];
    }
    batch.push(one);
  }
  if (batch.length) yield batch;
}

// Reports are kept until the import ends, so that a page that was closed can go on where it stopped.
function memoryKey(settings, batch) {
  const described = JSON.stringify([document.body.dataset.account, settings, batch.map(({ path, file }) => [path, file.size, file.lastModified])]);
  let [low, high] = [1, 2];
  for (const letter of described) [low, high] = [Math.imul(low, 31) + letter.codePointAt(0), Math.imul(high, 8191) ^ letter.codePointAt(0)];
  return `${MEMORY}${low}.${high}`;
}

function remember(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify({ value, at: Date.now() }));
  } catch {
    // With no room left, these files are sent again, which stores nothing twice.
  }
}

function recall(key) {
  const { value, at } = JSON.parse(localStorage.getItem(key)) ?? {};
  return Date.now() - at < MEMORY_MS ? value : null;
}

function refused({ path }, reason) {
  return { imported: 0, duplicates: 0, labelled: 0, notes: {}, rejected: [{ path, reason }], files: [{ path, outcome: "refused", remark: reason }] };
}

async function patiently(request, view) {
  for (let attempt = 0, serverErrors = 0; ; attempt++) {
    try {
      const answer = await request();
      view.waiting("");
      return answer;
    } catch (error) {
      serverErrors += error.status >= 500;
      if (![0, 401].includes(error.status) && (error.status < 500 || serverErrors > MAX_SERVER_ERRORS)) throw error;
      view.waiting(`${error.message} The import goes on by itself.`);
      await pause(Math.min(2 ** attempt, 10));
    }
  }
}

function bodyOf(settings, fields) {
  const body = new FormData();
  for (const field of [...settings, ...fields]) body.append(...field);
  return body;
}

async function sendPictures(form, settings, batch, view) {
  // A file that has gone since it was chosen would look like a lost connection for ever.
  const isThere = await Promise.all(batch.map(({ file }) => file.slice(0, 1).arrayBuffer().then(() => true, () => false)));
  const there = batch.filter((_, at) => isThere[at]);
  const reports = batch.filter((_, at) => !isThere[at]).map((one) => refused(one, "The browser could not read it."));
  const fields = there.flatMap(({ path, file }) => [["paths", path], ["files", file, "upload"]]);
  return there.length ? [...reports, await patiently(() => call(form.action, bodyOf(settings, fields)), view)] : reports;
}

async function sendPack(form, settings, one, key, view) {
  if (one.file.size > MAX_PACK_BYTES) return [refused(one, "It is larger than 8 GB. Import it with the command, or split it.")];
  const fields = [["path", one.path], ["file", one.file, "upload"]];
  // `form.dataset` is the field of that name.
  const packs = form.getAttribute("data-packs");
  view.within(0, `Uploading ${one.path}`);
  const id = recall(`${key} job`) ?? (await patiently(() => call(packs, bodyOf(settings, fields)), view)).id;
  remember(`${key} job`, id);
  for (;;) {
    const job = await patiently(() => call(`${packs}${id}/`), view).catch((error) => {
      localStorage.removeItem(`${key} job`);
      throw error;
    });
    if (job.status === "succeeded") return [job.result];
    if (!["queued", "running"].includes(job.status)) return [refused(one, job.error || "Its import was cancelled.")];
    view.within(job.fraction, `${one.path}: ${job.stage || "Waiting for a worker"}`);
    await pause(0.5);
  }
}

// `view` hears of each report and how many files it covers, of progress within one file, and of waiting.
export async function send(form, settings, files, view) {
  for (const batch of batches(files)) {
    const key = memoryKey(settings, batch);
    const reports = recall(key) ?? (await (isPack(batch[0]) ? sendPack(form, settings, batch[0], key, view) : sendPictures(form, settings, batch, view)));
    remember(key, reports);
    view.done(reports, batch.length);
  }
  for (const key of Object.keys(localStorage)) if (key.startsWith(MEMORY)) localStorage.removeItem(key);
}
