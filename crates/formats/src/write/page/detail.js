
// The chosen utterance's spectrogram and pitch, above each token's attention.
const BINS = 40;
const BIN_HEIGHT = 2;
const ROW_HEIGHT = 26;
const FRAME_WIDTH = 2;
const MOST_FRAMES = 6000;

const decoded = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const heard = JSON.parse(document.querySelector("#heard")?.textContent ?? "null");
const picture = decoded(heard?.picture ?? "");

function draw(utterance) {
  const detail = document.querySelector("#detail");
  const tokens = (heard?.attention ?? []).filter(([id]) => id === utterance.dataset.id);
  if (detail) detail.hidden = tokens.length === 0;
  if (tokens.length === 0) return;
  const rows = tokens.map(([, text, start, weights]) =>
    ({ text, first: Math.round(start * 100), weights: decoded(weights) }));
  const first = rows.reduce((least, row) => Math.min(least, row.first), Infinity);
  const end = rows.reduce((most, row) => Math.max(most, row.first + row.weights.length), 0);
  const frames = Math.min(end - first + 30, MOST_FRAMES);
  const top = BINS * BIN_HEIGHT;

  const canvas = detail.firstElementChild;
  [canvas.width, canvas.height] = [frames * FRAME_WIDTH, top + 3 * ROW_HEIGHT];
  const pen = canvas.getContext("2d");
  const paint = (colour, frame, y, height) => {
    pen.fillStyle = colour;
    pen.fillRect(frame * FRAME_WIDTH, y, FRAME_WIDTH, height);
  };
  for (let frame = 0; frame < frames; frame++) {
    const column = picture.subarray((first + frame) * (BINS + 1)).subarray(0, BINS + 1);
    column.subarray(0, BINS).forEach((level, bin) =>
      paint(`rgb(${255 - level} ${255 - level} ${255 - level})`, frame, top - (bin + 1) * BIN_HEIGHT, BIN_HEIGHT));
    if (column[BINS]) paint("#0af", frame, top * (1 - column[BINS] / 255), 3);
  }
  // Neighbours take turns in three rows, so that their curves and names do not collide.
  pen.font = "12px system-ui";
  rows.forEach((row, index) => {
    const base = top + (1 + (index % 3)) * ROW_HEIGHT;
    row.weights.forEach((weight, at) => paint("#30a46c", row.first - first + at, base, (-12 * weight) / 255));
    pen.fillStyle = getComputedStyle(canvas).color;
    const peak = row.weights.findIndex((weight) => weight > 127);
    pen.fillText(row.text, (row.first - first + peak) * FRAME_WIDTH, base - 14);
  });
}
