// Steps through grid.json, in each figure of the class "wavefront". Every number that it shows is a
// register of the RTL: nothing is computed here.
/* global add, clamp, grouped */

// The bits of a PE's flags, as in harness/report/trace/grid_log.h.
const VALID = 1, LIVE = 2, SWAP = 4, LOAD = 8;
const FRAME_MILLISECONDS = 160;

// The first whose bits a PE has is how it looks.
const LOOKS = [
  { bits: VALID | LIVE | SWAP, style: "first", name: "multiplies, and starts a new tile" },
  { bits: VALID | LIVE, style: "working", name: "multiplies" },
  { bits: VALID, style: "padding", name: "padding: a row passes, but the tile ends before this PE" },
  { bits: LIVE, style: "waiting", name: "has its part of a tile, and waits for a row" },
  { bits: 0, style: "empty", name: "empty" },
];
const LOADING = { style: "empty loading", name: "takes its part of the next tile" };

function paintPe(cell, frame, pe) {
  const flags = frame.flags[pe], [moving, staying, sum] = cell.children;
  const { style } = LOOKS.find(({ bits }) => (flags & bits) === bits);
  cell.className = `pe ${style}${flags & LOAD ? " loading" : ""}`;
  moving.textContent = flags & VALID ? frame.activation[pe] : "";
  staying.textContent = flags & LIVE ? `×${frame.weight[pe]}` : "";
  sum.textContent = frame.sum[pe] ? `↓${frame.sum[pe]}` : "";
}

function describePe({ moves, stays }, cols, [frame, next], pe) {
  const flags = frame.flags[pe], row = Math.floor(pe / cols);
  const lines = [
    `PE in row ${row}, column ${pe % cols}`,
    `${moves}: ${flags & VALID ? frame.activation[pe] : "none"}`,
    `× ${stays}: ${flags & LIVE ? frame.weight[pe] : "none"}`,
    `+ sum from above: ${row > 0 ? frame.sum[pe - cols] : "none"}`,
  ];
  if (next && flags & VALID) lines.push(`= its sum in cycle ${grouped(next.cycle)}: ${next.sum[pe]}`);
  return [...lines, `↓ its sum now, from the step before: ${frame.sum[pe]}`].join("\n");
}

function describeCycle(cycle, [frame, next]) {
  if (next && next.cycle > cycle + 1) {
    return `cycle ${grouped(cycle)}: nothing moves until cycle ${grouped(next.cycle)}`;
  }
  const working = frame.flags.filter((flags) => (flags & (VALID | LIVE)) === (VALID | LIVE));
  return `cycle ${grouped(cycle)}: ${working.length} of ${frame.flags.length} PEs multiply`;
}

function setUp(figure) {
  const { rows, cols, frames } = JSON.parse(figure.querySelector("script").textContent);
  const [grid, slider, output, inspected, play] =
    [".grid", "input", "output", ".inspected", "[name=play]"].map((s) => figure.querySelector(s));
  for (const { style, name } of [...LOOKS, LOADING]) {
    const item = add(figure.querySelector("ul"), "li");
    add(item, "i", "", `pe ${style}`);
    item.append(name);
  }
  grid.style.setProperty("--cols", cols);
  grid.style.setProperty("--side", Math.max(rows, cols));
  const cells = frames[0].flags.map(() => add(grid, "div"));
  for (const cell of cells) ["b", "span", "small"].forEach((tag) => add(cell, tag));

  // It opens with the first wavefront halfway across, at a PE that is part of it.
  const firstRow = Math.max(0, frames.findIndex((frame) => frame.flags[0] & VALID));
  const opening = frames[Math.min(frames.length - 1, firstRow + Math.floor((rows + cols) / 2))];
  let cycle = opening.cycle, timer = null;
  let chosen = Math.max(0, opening.flags.map((flags) => flags & (VALID | LIVE)).lastIndexOf(VALID | LIVE));

  const show = (wanted) => {
    cycle = clamp(wanted, frames[0].cycle, frames[frames.length - 1].cycle);
    const index = frames.filter((frame) => frame.cycle <= cycle).length - 1;
    const pair = frames.slice(index, index + 2);
    slider.value = index;
    cells.forEach((cell, pe) => paintPe(cell, pair[0], pe));
    cells[chosen].classList.add("chosen");
    output.textContent = describeCycle(cycle, pair);
    inspected.textContent = describePe(figure.dataset, cols, pair, chosen);
  };
  const stopAt = (wanted) => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
    show(wanted);
  };
  cells.forEach((cell, pe) => cell.addEventListener("pointerenter", () => {
    chosen = pe;
    show(cycle);
  }));
  slider.max = frames.length - 1;
  slider.addEventListener("input", () => stopAt(frames[slider.valueAsNumber].cycle));
  figure.querySelector("[name=back]").addEventListener("click", () => stopAt(cycle - 1));
  figure.querySelector("[name=next]").addEventListener("click", () => stopAt(cycle + 1));
  grid.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") stopAt(cycle + (key === "ArrowLeft" ? -1 : 1));
  });
  play.addEventListener("click", () => {
    if (timer) return stopAt(cycle);
    const advance = () => show(frames[(slider.valueAsNumber + 1) % frames.length].cycle);
    timer = setInterval(advance, FRAME_MILLISECONDS);
    play.textContent = "Pause";
  });
  show(cycle);
}

document.querySelectorAll(".wavefront").forEach(setUp);
