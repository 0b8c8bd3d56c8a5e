"use strict";
const main = document.querySelector("main");
const audio = document.querySelector("audio");

/** Gives the class `name` to `elements` and to nothing else. */
function only(name, elements) {
  for (const element of main.querySelectorAll(`.${name}`)) element.classList.remove(name);
  for (const element of elements) element.classList.add(name);
}

// Pointing at a reparandum or its repair shows both.
main.addEventListener("mouseover", ({ target }) => {
  const partners = (number) =>
    [...target.closest("p").querySelectorAll(`[data-repairs~="${number}"]`)];
  only("linked", target.dataset.repairs?.split(" ").flatMap(partners) ?? []);
});

let stopAt = Infinity;

// `timeupdate` comes only a few times a second, which is longer than a word.
function watch() {
  if (audio.currentTime >= stopAt) audio.pause();
  if (!audio.paused) return requestAnimationFrame(watch);
  stopAt = Infinity;
  only("playing", []);
}
audio?.addEventListener("play", watch);

// A click plays a word, or the utterance where its words have no times.
main.addEventListener("click", ({ target }) => {
  const utterance = target.closest(".utterance");
  if (!utterance) return;
  only("chosen", [utterance]);
  draw(utterance);
  const timed = target.closest("[data-start]");
  if (!audio || !timed) return;
  only("playing", timed === utterance ? [] : [timed]);
  audio.currentTime = Number(timed.dataset.start);
  stopAt = Number(timed.dataset.end);
  audio.play();
});
