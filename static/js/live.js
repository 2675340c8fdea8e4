// A page that refreshes itself must say when it no longer can.
const banner = document.getElementById("offline");
document.addEventListener("htmx:afterRequest", (event) => (banner.hidden = event.detail.successful === true));

// Redrawing an unchanged page would only disturb whoever is reading or selecting it.
let shown = null;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const content = detail.serverResponse.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
  if (content === shown) detail.shouldSwap = false;
  shown = content;
});
