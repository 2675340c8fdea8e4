import { call } from "./api.js";

// Filters live in the address, so empty ones are kept out of it.
document.getElementById("filters").addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Counting may take longer than all the rest of the page, so it comes after.
const matches = document.getElementById("matches");
if (matches.dataset.url) {
  const { count } = await call(matches.dataset.url);
  matches.textContent = `${count.toLocaleString("en")} ${count === 1 ? "image matches" : "images match"}.`;
}
