// The reader's choices, and the sound for a new event.
const choices = document.getElementById("display");
const newestEvent = () => Number(document.querySelector("[data-newest-event]")?.dataset.newestEvent ?? 0);
const title = document.title;
let heard = newestEvent();
let audio = null;

function followChoice() {
  audio?.close();
  audio = choices.elements.hears_events.checked ? new AudioContext() : null;
  audio?.addEventListener("statechange", showMuted);
  setTimeout(showMuted, 500);
}

const showMuted = () => (document.getElementById("muted").hidden = audio?.state !== "suspended");

function ring() {
  [880, 660, 880, 660].forEach((frequency, beat) => {
    const tone = new OscillatorNode(audio, { frequency });
    tone.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
    tone.start(audio.currentTime + beat * 0.25);
    tone.stop(audio.currentTime + beat * 0.25 + 0.2);
  });
}

function look() {
  const newest = newestEvent();
  document.title = newest ? `Sandstorm · ${title}` : title;
  if (newest > heard && audio) ring();
  heard = Math.max(heard, newest);
}

look();
followChoice();
document.addEventListener("htmx:afterSettle", look);
// Not at the press: hiding the note would move whatever is being clicked.
for (const name of ["click", "keyup"]) addEventListener(name, () => audio?.resume());
// The page's next refresh shows the choice, and a comment that is being typed stays.
choices.addEventListener("change", () => {
  fetch(choices.action, { method: "POST", body: new FormData(choices), keepalive: true });
  followChoice();
});
