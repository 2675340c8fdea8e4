// Shows only the fields that apply to the choices made so far.
const form = document.getElementById("training");

function update() {
  const { model, split } = form.elements;
  const isAuto = model?.value === "auto";
  const applies = { minutes: isAuto, preset: !isAuto, epochs: !isAuto, test_from: split.value === "time" };
  for (const [name, isShown] of Object.entries(applies)) {
    const field = form.querySelector(`[name="${name}"]`)?.closest(".field");
    if (!field) continue;
    field.hidden = !isShown;
    for (const input of field.querySelectorAll("input")) input.disabled = !isShown;
  }
}

if (form) {
  form.addEventListener("change", update);
  update();
}
