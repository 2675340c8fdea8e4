// What the pages for labelling share: their settings, their buttons and the keys that press them.
export const $ = (id) => document.getElementById(id);
export const setup = JSON.parse($("setup").textContent);
export const verdictButtons = [...document.querySelectorAll("[data-label]")];
export const number = (count) => count.toLocaleString("en");

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const chip = (verdict) => $("chips").content.querySelector(`[data-chip="${verdict}"] > *`).cloneNode(true);

// On a laptop that is also the server, work that starts with a key press would hold up the next picture.
export const afterPaint = (work) => setTimeout(work, 50);

export function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

async function loadGuide() {
  const body = $("guide-body");
  const response = await fetch(`${setup.pagesUrl}guide/`).catch(() => null);
  const guide = response && new DOMParser().parseFromString(await response.text(), "text/html").getElementById("guide");
  if (guide) body.replaceChildren(guide);
  else if (!body.children.length) body.textContent = "The guide could not be loaded.";
}

for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => $(button.dataset.opens).showModal());
}
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
}
$("open-guide").addEventListener("click", loadGuide);

addEventListener("refusal", () => ($("last").textContent = "Not changed. Reload to see the present labels."));

// A button that was clicked would keep the focus, and the next Enter would press it again.
$("main").addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());

const controls = [...document.querySelectorAll("[data-keys]")];
const controlFor = (key) => controls.find((one) => !one.hidden && one.dataset.keys.split(" ").includes(key));

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && (key !== "z" || event.shiftKey)) || event.target.matches("select, [type=date]")) return;
  if (key === "enter" && event.target.matches("a, button")) return;
  // By position too, since some layouts need Shift for digits and some have no Latin letters.
  const position = /^[a-z]$/.test(key) ? "" : event.code.match(/^(?:Digit|Key)(.)$/)?.[1].toLowerCase();
  const isDigitKey = /\d/.test(position) && !event.shiftKey;
  const control = isDigitKey ? controlFor(position) : (controlFor(key) ?? controlFor(position));
  const dialog = document.querySelector("dialog[open]");
  if (!control || (dialog && control.dataset.opens !== dialog.id)) return;
  event.preventDefault();
  if (dialog) dialog.close();
  // A key that is held down must not label a run of pictures unseen.
  else if (!event.repeat || "repeats" in control.dataset) control.click();
});
