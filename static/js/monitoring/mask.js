// Draws the mask's boxes over the picture. The text field holds the truth, so typing works too.
const area = document.getElementById("masking");
const field = document.getElementById("id_mask");
const boxes = () => field.value.split(";").map((box) => box.trim().split(/[\s,]+/).map(Number)).filter((box) => box.length === 4);
let corner = null;

function draw(all) {
  area.querySelectorAll("span").forEach((one) => one.remove());
  for (const [left, top, right, bottom] of all) {
    area.appendChild(document.createElement("span")).style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  }
}

function place({ clientX, clientY }) {
  const { left, top, width, height } = area.getBoundingClientRect();
  // Near an edge means the edge, since a strip that is wholly hidden is cut off and not painted over.
  const percent = (share) => (share < 0.02 ? 0 : share > 0.98 ? 100 : Math.round(share * 100));
  return [percent((clientX - left) / width), percent((clientY - top) / height)];
}

const spanned = ([x, y]) => [Math.min(x, corner[0]), Math.min(y, corner[1]), Math.max(x, corner[0]), Math.max(y, corner[1])];

if (area) {
  area.addEventListener("pointerdown", (event) => {
    corner = place(event);
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => corner && draw([...boxes(), spanned(place(event))]));
  area.addEventListener("pointerup", (event) => {
    if (!corner) return;
    const [x, y] = corner;
    const box = spanned(place(event));
    const isDrag = box[0] < box[2] && box[1] < box[3];
    const all = isDrag ? [...boxes(), box] : boxes().filter(([left, top, right, bottom]) => x < left || x > right || y < top || y > bottom);
    field.value = all.map((one) => one.join(" ")).join("; ");
    corner = null;
    draw(all);
  });
  field.addEventListener("input", () => draw(boxes()));
  draw(boxes());
}
