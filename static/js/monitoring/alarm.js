// The reader's choices, and the sound for a new event.
const choices = document.getElementById("display");
choices.addEventListener("change", () => choices.submit());

const newestEvent = () => Number(document.querySelector("[data-newest-event]")?.dataset.newestEvent ?? 0);
const audio = choices.elements.hears_events.checked ? new AudioContext() : null;
const title = document.title;
let heard = newestEvent();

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
document.addEventListener("htmx:afterSettle", look);
if (audio) {
  const showState = () => (document.getElementById("muted").hidden = audio.state === "running");
  audio.addEventListener("statechange", showState);
  setTimeout(showState, 500);
  // Not at the press: hiding the note would move whatever is being clicked.
  for (const name of ["click", "keyup"]) addEventListener(name, () => audio.resume());
}
