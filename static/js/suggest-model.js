// Choosing a dataset selects the network that was made for its task.
const suggestions = JSON.parse(document.getElementById("suggestions").textContent);
const dataset = document.getElementById("id_dataset");
dataset?.addEventListener("change", () => (dataset.form.elements.model.value = suggestions[dataset.value]));
