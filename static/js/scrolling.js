// A table or chart that is wider than the window must be reachable by keyboard, or its end stays hidden.
function offerFocus() {
  for (const part of document.querySelectorAll(".scroll")) {
    if (part.scrollWidth > part.clientWidth) part.tabIndex = 0;
    else part.removeAttribute("tabindex");
  }
}

new ResizeObserver(offerFocus).observe(document.body);
document.addEventListener("htmx:afterSwap", offerFocus);
