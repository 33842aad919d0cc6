// The values of charts and tables, in a tooltip: by pointer, by touch and by keyboard.

function overlay(className) {
  const element = Object.assign(document.createElement("div"), { className, hidden: true });
  return document.body.appendChild(element);
}

const tip = overlay("tip");
const cursor = overlay("cursor");
tip.setAttribute("role", "status");

const OVER_TIME = ".strip svg, .lanes svg";

// A finger is wider than a dot, so it gets the nearest mark within so many pixels.
const FINGER = 30;

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function middle(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

// The item with the least cost, if any has a finite one.
function cheapest(items, costOf) {
  const costs = items.map(costOf);
  return items[costs.indexOf(Math.min(Number.MAX_VALUE, ...costs))];
}

function hide() {
  tip.hidden = cursor.hidden = true;
}

function say(words, left, top) {
  tip.textContent = words;
  tip.hidden = false;
  cursor.hidden = true;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = top - tip.offsetHeight - 10;
  tip.style.left = `${scrollX + clamp(left + 12, 4, room)}px`;
  tip.style.top = `${scrollY + (above > 0 ? above : top + 20)}px`;
}

function sayMoment(svg, x, y) {
  const box = svg.getBoundingClientRect();
  const lanes = laneNames(svg).length;
  const lane = Math.min(lanes - 1, Math.floor(y * lanes));
  const lines = svg.dataset.lanes ? readLanes(svg, x, lane) : readStrip(svg, x);
  const left = box.left + x * box.width;
  say([`at ${timeAt(svg, x)}`, ...lines].join("\n"), left, box.top + y * box.height);
  const all = svg.closest(".collectors").getBoundingClientRect();
  cursor.style.cssText = `left:${scrollX + left}px;top:${scrollY + all.top}px;height:${all.height}px`;
  cursor.hidden = false;
}

function sayMark(mark) {
  const box = mark.getBoundingClientRect();
  say(mark.dataset.tip, box.left + box.width / 2, box.top);
}

// The browser's own tooltips are slow, and never show on a touch screen.
for (const title of document.querySelectorAll("svg title")) {
  title.parentElement.dataset.tip = title.textContent;
  title.remove();
}
for (const element of document.querySelectorAll("[title]")) {
  element.dataset.tip = element.title;
  element.removeAttribute("title");
}

const marksOf = (chart) => [...chart.querySelectorAll("td, [data-tip]:not(.single, td *)")];

function markNear(chart, x, y) {
  return cheapest(marksOf(chart), (mark) => {
    const distance = Math.hypot(middle(mark).x - x, middle(mark).y - y);
    return distance <= FINGER ? distance : Infinity;
  });
}

function point({ target, clientX, clientY, pointerType }) {
  const svg = target.closest(OVER_TIME);
  if (svg) {
    const box = svg.getBoundingClientRect();
    const [x, y] = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    return sayMoment(svg, clamp(x, 0, 1), clamp(y, 0, 1));
  }
  const chart = pointerType === "touch" && target.closest(".marks");
  const mark = target.closest("[data-tip]") ?? (chart && markNear(chart, clientX, clientY));
  if (mark?.dataset?.tip) say(mark.dataset.tip, clientX, clientY);
  else hide();
}

document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
// A tap moves the focus, which hides the tooltip. Its click comes after that.
document.addEventListener("click", point, { capture: true });
document.addEventListener("focusout", hide);
addEventListener("resize", hide);
document.documentElement.addEventListener("mouseleave", hide);

const ALONG = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
const ACROSS = { ArrowUp: -1, ArrowDown: 1 };

// A chart takes the focus as a whole. `move` gets a step along it and a step across it.
function steer(chart, move) {
  chart.tabIndex = 0;
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && move(0, 0));
  chart.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hide();
    const known = event.key in ALONG || event.key in ACROSS;
    if (!known || event.target !== chart || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(ALONG[event.key] ?? 0, ACROSS[event.key] ?? 0);
  });
}

for (const svg of document.querySelectorAll(OVER_TIME)) {
  let [x, lane] = [0, 0];
  steer(svg, (along, across) => {
    const lanes = laneNames(svg).length;
    lane = clamp(lane + across, 0, lanes - 1);
    if (!across) {
      const stops = stopsOf(svg, lane);
      const here = Math.max(0, stops.findLastIndex((stop) => stop <= x));
      x = stops[clamp(here + along, 0, stops.length - 1)] ?? 0;
    }
    sayMoment(svg, x, (lane + 0.5) / lanes);
  });
}

// The marks of a table or of bars stand in rows. Those of a plot are one row, from left to right.
const rowOf = (mark) => mark.closest("tr, .row");

function markAlong(marks, from, steps) {
  const row = Number.isFinite(steps) ? marks.filter((mark) => rowOf(mark) === rowOf(from)) : [...marks];
  if (!rowOf(from)) row.sort((a, b) => middle(a).x - middle(b).x);
  return row[clamp(row.indexOf(from) + steps, 0, row.length - 1)];
}

function markAcross(marks, from, way) {
  const [row, start] = [rowOf(from), middle(from)];
  const weight = row ? innerWidth : 1; // so that no row is skipped
  const nearest = cheapest(marks, (mark) => {
    const { x, y } = middle(mark);
    const isBeyond = way * (y - start.y) > 1 && !row?.contains(mark);
    return isBeyond ? weight * Math.abs(y - start.y) + Math.abs(x - start.x) : Infinity;
  });
  return nearest ?? from;
}

for (const chart of document.querySelectorAll(".marks")) {
  const marks = marksOf(chart);
  let [here] = marks;
  if (!here) continue;
  steer(chart, (along, across) => {
    here.classList.remove("here");
    here = across ? markAcross(marks, here, across) : markAlong(marks, here, along);
    here.classList.add("here");
    here.scrollIntoView({ block: "nearest", inline: "nearest" });
    const told = here.matches("[data-tip]") ? here : here.querySelector("[data-tip]");
    if (told) sayMark(told);
    else hide();
  });
}
