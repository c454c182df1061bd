// Plays grid.json on a canvas, in each figure of the class "wavefront".

// The bits of a PE's flags, as in harness/report/grid_log.h.
const VALID = 1, LIVE = 2, SWAP = 4, LOAD = 8;
const FRAME_MILLISECONDS = 120;
const GRID_PIXELS = 640, LARGEST_CELL = 72, SMALLEST_CELL_WITH_NUMBERS = 38;

// The first whose bits a PE has is how it looks.
const LOOKS = [
  { bits: VALID | LIVE | SWAP, fill: "#11603f", ink: "white", name: "first row of a tile" },
  { bits: VALID | LIVE, fill: "#2a9d6f", ink: "white", name: "multiplying" },
  { bits: VALID, fill: "#f0b9a8", ink: "#1c2430", name: "row passes, but no weight: padding" },
  { bits: LIVE, fill: "#cfe0f0", ink: "#5b6472", name: "holds a weight, waits for a row" },
  { bits: 0, fill: "#eef1f5", ink: "#8a93a0", name: "empty" },
];
const LOADING = { fill: "#f3b32b", name: "rim: takes the next tile's weight" };

function addLegend(list) {
  for (const look of [...LOOKS, LOADING]) {
    const item = list.appendChild(document.createElement("li"));
    item.appendChild(document.createElement("i")).style.background = look.fill;
    item.append(look.name);
  }
  const inspected = list.appendChild(document.createElement("li"));
  inspected.className = "inspected";
  return inspected;
}

function drawPe(pen, frame, pe, x, y, size) {
  const flags = frame.flags[pe];
  const look = LOOKS.find(({ bits }) => (flags & bits) === bits);
  const rim = flags & LOAD ? Math.max(2, size / 11) : 0;
  pen.fillStyle = LOADING.fill;
  if (rim) pen.fillRect(x + 1, y + 1, size - 2, size - 2);
  pen.fillStyle = look.fill;
  pen.fillRect(x + 1 + rim, y + 1 + rim, size - 2 - 2 * rim, size - 2 - 2 * rim);
  if (size < SMALLEST_CELL_WITH_NUMBERS) return;
  pen.fillStyle = look.ink;
  if (flags & VALID) pen.fillText(frame.activation[pe], x + size / 2, y + size * 0.34);
  if (flags & LIVE) pen.fillText(`×${frame.weight[pe]}`, x + size / 2, y + size * 0.68);
}

function describePe(frame, row, col, pe) {
  const flags = frame.flags[pe];
  return `PE in row ${row}, column ${col}\n` +
    `activation: ${flags & VALID ? frame.activation[pe] : "none"}\n` +
    `weight: ${flags & LIVE ? frame.weight[pe] : "none"}\n` +
    `sum passed down, from the cycle before: ${frame.sum[pe]}`;
}

function countWorking(frame) {
  return frame.flags.filter((flags) => (flags & (VALID | LIVE)) === (VALID | LIVE)).length;
}

function connectButton(button, slider, show) {
  let timer = null;
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const advance = () => {
    slider.value = (slider.valueAsNumber + 1) % (Number(slider.max) + 1);
    show();
  };
  slider.addEventListener("input", stop);
  button.addEventListener("click", () => {
    if (timer) return stop();
    timer = setInterval(advance, FRAME_MILLISECONDS);
    button.textContent = "Pause";
  });
}

function setUp(figure) {
  const { rows, cols, whole, frames } = JSON.parse(figure.querySelector("script").textContent);
  const [canvas, slider, output] = ["canvas", "input", "output"].map((t) => figure.querySelector(t));
  const inspected = addLegend(figure.querySelector("ul"));
  const size = Math.min(LARGEST_CELL, Math.floor(GRID_PIXELS / Math.max(rows, cols)));
  const density = Math.max(2, devicePixelRatio);
  canvas.width = cols * size * density;
  canvas.height = rows * size * density;
  canvas.style.width = `${cols * size}px`;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.font = `${Math.round(size / 4)}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  if (!whole) figure.querySelector("figcaption").append(` These are the first ${rows}×${cols} PEs.`);

  let row = 0, col = 0;
  const show = () => {
    const frame = frames[slider.valueAsNumber];
    pen.clearRect(0, 0, cols * size, rows * size);
    for (let pe = 0; pe < rows * cols; pe++) {
      drawPe(pen, frame, pe, (pe % cols) * size, Math.floor(pe / cols) * size, size);
    }
    output.textContent = `cycle ${frame.cycle}: ${countWorking(frame)} of ${rows * cols} PEs at work`;
    inspected.textContent = describePe(frame, row, col, row * cols + col);
  };
  canvas.addEventListener("pointermove", (event) => {
    const clamp = (share, count) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
    row = clamp(event.offsetY / canvas.clientHeight, rows);
    col = clamp(event.offsetX / canvas.clientWidth, cols);
    show();
  });
  slider.addEventListener("input", show);
  connectButton(figure.querySelector("button"), slider, show);

  // It opens with the first wavefront halfway across.
  const firstRow = frames.findIndex((frame) => frame.flags[0] & VALID);
  slider.max = frames.length - 1;
  slider.value = Math.max(0, firstRow) + Math.floor((rows + cols) / 2);
  show();
}

document.querySelectorAll(".wavefront").forEach(setUp);
