// A double click must not launch a job twice, nor a slip delete something.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  // In case the user stops the request and stays on the page.
  setTimeout(() => (form.ariaBusy = null), 5000);
});
