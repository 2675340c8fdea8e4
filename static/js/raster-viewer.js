// Loads the part of each raster that is in view, and turns a click into a pixel to plot.
const DOUBLE_CLICK_MS = 300;
// Zoom, and steps across and down in half views.
const MOVES = { "+": [0.5, 0, 0], "=": [0.5, 0, 0], "-": [2, 0, 0], ArrowLeft: [1, -0.5, 0], ArrowRight: [1, 0.5, 0], ArrowUp: [1, 0, -0.5], ArrowDown: [1, 0, 0.5] };
const chart = document.getElementById("rasters");
const pixel = document.getElementById("pixel");
const axisNumber = (panel) => (panel ? panel + 1 : "");
const axesOf = (panel) => ({ xref: `x${axisNumber(panel)}`, yref: `y${axisNumber(panel)}` });
let wanted = "";
let images = [];
let marked = null;
let choosing = null;

function boxInView() {
  const { xaxis, yaxis, meta } = chart.layout;
  const span = (range, size) => {
    const start = Math.min(Math.max(Math.floor(Math.min(...range)), 0), size - 1);
    return [start, Math.min(Math.max(Math.ceil(Math.max(...range)), start + 1), size)];
  };
  const [[left, right], [top, bottom]] = [span(xaxis.range, meta.size[0]), span(yaxis.range, meta.size[1])];
  return { left, top, right, bottom };
}

// As a data address, Plotly draws it at once instead of fetching and encoding it again.
async function load(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  const [reader, blob] = [new FileReader(), await response.blob()];
  await new Promise((done) => Object.assign(reader, { onload: done }).readAsDataURL(blob));
  return reader.result;
}

async function follow() {
  const box = boxInView();
  const addresses = chart.layout.meta.sources.map((source) => `${source}&${new URLSearchParams(box)}`);
  const key = addresses.join();
  if (key === wanted) return;
  [wanted, chart.ariaBusy] = [key, "true"];
  const sources = await Promise.all(addresses.map(load)).catch(() => null);
  if (key !== wanted) return;
  document.getElementById("offline").hidden = Boolean(sources);
  if (sources) {
    const place = { x: box.left, y: box.top, sizex: box.right - box.left, sizey: box.bottom - box.top };
    images = sources.map((source, panel) => ({ source, ...axesOf(panel), ...place, sizing: "stretch", layer: "above" }));
    await show();
  } else wanted = "";
  chart.ariaBusy = null;
}

function show() {
  const ring = { type: "circle", name: "ring", xsizemode: "pixel", ysizemode: "pixel", x0: -7, y0: -7, x1: 7, y1: 7, line: { color: "#ff3ea5", width: 2.5 } };
  const rings = marked ? images.map((_, panel) => ({ ...ring, ...axesOf(panel), xanchor: marked[0] + 0.5, yanchor: marked[1] + 0.5 })) : [];
  return Plotly.relayout(chart, { images, shapes: [...chart.layout.shapes.filter(({ name }) => name !== "ring"), ...rings] });
}

function choosePixel({ target, clientX, clientY }) {
  if (!pixel || !target.classList.contains("nsewdrag")) return;
  const frame = target.getBoundingClientRect();
  const along = ([start, end], share) => Math.floor(start + share * (end - start));
  const column = along(chart.layout.xaxis.range, (clientX - frame.left) / frame.width);
  const row = along(chart.layout.yaxis.range, (frame.bottom - clientY) / frame.height);
  clearTimeout(choosing);
  choosing = setTimeout(() => {
    [pixel.elements.column.value, pixel.elements.row.value] = [column, row];
    if (pixel.checkValidity()) pixel.requestSubmit();
  }, DOUBLE_CLICK_MS);
}

function moveByKey(event) {
  if (!MOVES[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const [zoom, across, down] = MOVES[event.key];
  const moved = ([start, end], step) => [-1, 1].map((side) => (start + end) / 2 + ((end - start) * (step + side * zoom)) / 2);
  Plotly.relayout(chart, { "xaxis.range": moved(chart.layout.xaxis.range, across), "yaxis.range": moved(chart.layout.yaxis.range, -down) });
}

chart.tabIndex = 0;
chart.addEventListener("keydown", moveByKey);
chart.addEventListener("click", choosePixel);
chart.addEventListener("drawn", async ({ detail }) => {
  if (detail.isNew) {
    chart.on("plotly_relayout", (change) => "images" in change || follow());
    chart.on("plotly_doubleclick", () => setTimeout(() => clearTimeout(choosing)));
  }
  await show();
  follow();
});
pixel?.addEventListener("submit", () => {
  marked = [pixel.elements.column.valueAsNumber, pixel.elements.row.valueAsNumber];
  show();
});
