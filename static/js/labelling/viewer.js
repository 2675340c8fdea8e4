// Zoom, pan and contrast. They carry over to the next picture, since a camera's view stays the same.
import { $ } from "./page.js";

const MAX_ZOOM = 16;
const CONTRASTS = [1, 1.5, 2.2, 3.2];
const stage = $("stage");
let [zoom, x, y, contrast] = [1, 0, 0, 0];

function draw() {
  const within = (shift, size) => Math.min(0, Math.max(shift, size * (1 - zoom)));
  [x, y] = [within(x, stage.clientWidth), within(y, stage.clientHeight)];
  stage.style.setProperty("--view", zoom > 1 ? `translate(${x}px, ${y}px) scale(${zoom})` : "none");
  stage.classList.toggle("zoomed", zoom > 1);
  drawContrast();
  const parts = [zoom > 1 && `Zoom ×${zoom.toFixed(1)}`, contrast && `Contrast ×${CONTRASTS[contrast]}`].filter(Boolean);
  $("view").textContent = parts.join(" · ");
  $("view").hidden = !parts.length;
}

// CSS stretches about middle grey, which would wash out a bright overcast, so the picture is first brought there.
export function drawContrast() {
  const filter = contrast && $("picture").naturalWidth && `brightness(${0.5 / brightness($("picture"))}) contrast(${CONTRASTS[contrast]})`;
  stage.style.setProperty("--filter", filter || "none");
}

// Of the middle, where a fisheye picture has its sky.
function brightness(picture) {
  const canvas = new OffscreenCanvas(16, 16).getContext("2d", { willReadFrequently: true });
  canvas.drawImage(picture, -4, -4, 24, 24);
  const colours = canvas.getImageData(0, 0, 16, 16).data.filter((_, index) => index % 4 < 3);
  return Math.max(colours.reduce((sum, value) => sum + value, 0) / colours.length / 255, 0.05);
}

function zoomBy(factor, aroundX = stage.clientWidth / 2, aroundY = stage.clientHeight / 2) {
  const change = Math.min(Math.max(zoom * factor, 1), MAX_ZOOM) / zoom;
  [zoom, x, y] = [zoom * change, aroundX - (aroundX - x) * change, aroundY - (aroundY - y) * change];
  if (zoom < 1.001) zoom = 1;
  draw();
}

function panBy(right, down) {
  [x, y] = [x + right, y + down];
  draw();
}

function pointIn(event) {
  const box = stage.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

$("zoom-in").addEventListener("click", () => zoomBy(1.5));
$("zoom-out").addEventListener("click", () => zoomBy(1 / 1.5));
$("contrast").addEventListener("click", () => {
  contrast = (contrast + 1) % CONTRASTS.length;
  draw();
});
$("reset").addEventListener("click", () => {
  [zoom, contrast] = [1, 0];
  draw();
});
stage.addEventListener("wheel", (event) => {
  if ($("picture").hidden) return;
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / (event.deltaMode ? 12 : 400)), ...pointIn(event));
});
stage.addEventListener("dblclick", (event) => $("picture").hidden || zoomBy(zoom > 1 ? 1 / zoom : 3, ...pointIn(event)));
stage.addEventListener("pointermove", (event) => event.buttons === 1 && zoom > 1 && panBy(event.movementX, event.movementY));

const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
addEventListener("keydown", (event) => {
  if (!event.shiftKey || !PANS[event.key]) return;
  event.preventDefault();
  event.stopPropagation();
  panBy(...PANS[event.key]);
}, { capture: true });
