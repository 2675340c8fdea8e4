// Steps through the frames that the page lists. At the newest, it follows the camera.
import { call } from "../api.js";

const byId = (id) => document.getElementById(id);
let film = JSON.parse(byId("film").textContent);
// The time of the frame that the reader chose, or null to follow.
let chosen = film.focus ?? null;
let frame = null;

function show() {
  const { frames } = film;
  if (!frames.length) return;
  const gaps = frames.map(({ time }) => Math.abs(time - chosen));
  const index = chosen === null ? frames.length - 1 : gaps.indexOf(Math.min(...gaps));
  Object.assign(byId("scrub"), { max: frames.length - 1, value: index, ariaValueText: frames[index].caption });
  if (frames[index].image === frame?.image) return;
  const wanted = (frame = frames[index]);
  const loader = Object.assign(new Image(), { src: wanted.image });
  // The caption changes with the picture, so that it never describes another one.
  loader.onload = loader.onerror = () => {
    if (wanted !== frame) return;
    byId("scrubber").querySelector("img").src = wanted.image;
    byId("scrubber").querySelector("output").textContent = wanted.caption;
  };
}

document.addEventListener("input", ({ target }) => {
  if (target.id !== "scrub") return;
  chosen = target.value === target.max ? null : film.frames[target.value].time;
  show();
});

document.addEventListener("follow", (event) => {
  const time = new URL(event.detail, location).searchParams.get("at");
  if (time === null || film.isThinned) return;
  event.preventDefault();
  chosen = Number(time);
  show();
  byId("scrubber")?.scrollIntoView({ block: "nearest", behavior: "smooth" });
});

document.addEventListener("click", async ({ target }) => {
  if (target.id !== "send-frame") return;
  const { id, caption } = frame;
  const outcome = await call(`/api/v1/frames/${id}/label/`, {}).then(({ dataset }) => `Sent to ${dataset}.`, (error) => error.message);
  byId("scrubber").querySelector("output").textContent = `${caption} · ${outcome}`;
});

document.addEventListener("htmx:afterSettle", () => {
  film = JSON.parse(byId("film").textContent);
  show();
});
show();
