// What is shown beside the picture: its facts, the weather's trends, and the frames before and after.
import { call } from "../api.js";
import { $, element } from "./page.js";

const loads = new WeakMap();
let shown = null;
let frames = [];
let peeked = 0;

// A picture without a time has no neighbours and no weather.
export function load(sample) {
  if (sample.is_timed && !loads.has(sample)) {
    const loading = call(sample.image.replace(/image\/.*/, "surroundings/")).then(withThumbnails);
    loads.set(sample, loading.catch(() => void loads.delete(sample)));
  }
  return loads.get(sample);
}

function withThumbnails(surroundings) {
  for (const frame of [...surroundings.before, ...surroundings.after]) {
    frame.small = element("img", { src: frame.thumbnail, alt: "", fetchPriority: "low", decoding: "async" });
  }
  return surroundings;
}

export async function show(sample) {
  shown = sample;
  draw(sample, {});
  const surroundings = sample && (await load(sample));
  if (surroundings && shown === sample) draw(sample, surroundings);
}

function draw(sample, { before = [], after = [], trends = [] }) {
  const facts = sample ? [...sample.facts, ["File", sample.path.split("/").at(-1)]] : [];
  $("facts").replaceChildren(
    ...facts.flatMap(([title, text]) => {
      const trend = trends.find((one) => one.title === title);
      const value = trend ? element("dd", { className: "trend" }, text, sparkline(trend.points), element("span", { className: "muted" }, trend.change)) : element("dd", {}, text);
      return [element("dt", {}, title), value];
    }),
  );
  frames = [...before, null, ...after];
  peek(before.length);
  // Five places whatever is there, so that the picture above never changes size.
  const places = [before.at(-2), before.at(-1), frames.length > 1 && { offset: "This one" }, after[0], after[1]];
  $("frames").replaceChildren(...places.map((frame) => place(frame, frames.indexOf(frame?.image ? frame : null))));
}

function place(frame, index) {
  if (!frame) return element("span");
  return element("button", { onclick: () => peek(index) }, frame.small ?? "", element("span", {}, frame.offset));
}

// Lay a neighbour over the picture, or with the picture's own index take it away.
function peek(index) {
  peeked = Math.min(Math.max(index, 0), frames.length - 1);
  const frame = frames[peeked];
  $("neighbour").replaceChildren(...(frame ? [element("img", { src: frame.image, alt: "", draggable: false }), element("span", { className: "tag" }, `The frame at ${frame.offset}`)] : []));
}

// Tells whether a neighbour was hiding the picture.
export function stopPeeking() {
  const wasPeeking = Boolean(frames[peeked]);
  peek(frames.indexOf(null));
  return wasPeeking;
}

function sparkline(points) {
  const values = points.map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const svg = $("sparkline").content.firstElementChild.cloneNode(true);
  const height = (value) => (high > low ? (high - value) / (high - low) : 0.5);
  svg.firstElementChild.setAttribute("points", points.map(([hours, value]) => `${hours},${height(value)}`).join(" "));
  return svg;
}

$("frame-before").addEventListener("click", () => peek(peeked - 1));
$("frame-after").addEventListener("click", () => peek(peeked + 1));
