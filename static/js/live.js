// A page that refreshes itself must say when it no longer can.
const banner = document.getElementById("offline");
const failing = new Set();
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  failing[detail.successful ? "delete" : "add"](detail.pathInfo.requestPath);
  banner.hidden = !failing.size;
});

// A click whose element is replaced between press and release would be lost.
let pressedAt = 0;
addEventListener("pointerdown", () => (pressedAt = Date.now()));
for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(name, () => setTimeout(() => (pressedAt = 0)));
const LONGEST_PRESS_MS = 30_000;

// Redrawing an unchanged part would only disturb whoever is reading or selecting it.
const shown = new Map();
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") return;
  const content = detail.serverResponse.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
  if (content === shown.get(detail.target.id) || Date.now() - pressedAt < LONGEST_PRESS_MS) detail.shouldSwap = false;
  else shown.set(detail.target.id, content);
});
