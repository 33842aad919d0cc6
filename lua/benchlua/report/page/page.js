// The point chooser, and values by pointer or keyboard. The rest of the page works without this.
"use strict";

const chooser = document.querySelector(".chooser select");
if (chooser) {
  const showChosen = () => {
    for (const panel of document.querySelectorAll(".panel")) {
      panel.hidden = panel.id !== chooser.value;
    }
  };
  // The address holds the choice, so that a reload or a link keeps it.
  const followAddress = () => {
    const option = [...chooser.options].find(({ value }) => location.hash === `#show-${value}`);
    if (option) option.selected = true;
    showChosen();
  };
  chooser.parentElement.hidden = false;
  chooser.addEventListener("change", () => {
    showChosen();
    location.replace(`#show-${chooser.value}`);
  });
  addEventListener("hashchange", followAddress);
  followAddress();
}

// Nobody can unfold a sheet of paper.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const unfold = (open) => folded.forEach((details) => (details.open = open));
  unfold(true);
  addEventListener("afterprint", () => unfold(false), { once: true });
});

function overlay(className) {
  const element = Object.assign(document.createElement("div"), { className, hidden: true });
  return document.body.appendChild(element);
}

const tip = overlay("tip");
const cursor = overlay("cursor");
tip.setAttribute("role", "status");

const OVER_TIME = ".strip svg, .lanes svg";

// So many pixels beside a sample still count as pointing at it.
const REACH = 4;

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

const rounded = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: value >= 1000 ? 4 : 3 });

// The numbers of a path, as a list for each of its pieces.
const pieces = (path) =>
  path.getAttribute("d").split("M").slice(1).map((piece) => piece.split(/[ h]/).map(Number));

// Each piece of a strip's line, as samples. Here and below, `x` runs from 0 to 1.
const samplesOf = (path) =>
  pieces(path).map((numbers) =>
    Array.from({ length: numbers.length >> 1 }, (_, index) => ({
      x: numbers[2 * index] / 1e4,
      value: numbers[2 * index + 1],
    })),
  );

function timeAt(svg, x) {
  const { span, unit } = svg.closest(".run").dataset;
  return `${rounded(x * span)} ${unit}`;
}

// The sample that a line shows at `x`. In a gap there is none.
function sampleAt(line, x, reach) {
  const covering = line.filter((piece) => piece[0].x - reach <= x && x <= piece.at(-1).x + reach);
  const samples = covering.flatMap((piece) =>
    piece.map((sample, index) => {
      const next = piece[index + 1];
      const level = next?.value === sample.value && sample.x <= x && x <= next.x;
      return level ? { x, value: sample.value } : sample;
    }),
  );
  return samples.sort((a, b) => Math.abs(a.x - x) - Math.abs(b.x - x))[0];
}

function readStrip(svg, x) {
  const label = svg.closest(".strip");
  const unit = label.querySelector("small").textContent;
  const { power, base } = svg.dataset;
  const reach = REACH / svg.getBoundingClientRect().width;
  const spell = (value) =>
    base && power > -20
      ? (Number(base) + value).toLocaleString("en", { maximumFractionDigits: Math.max(0, -power) })
      : rounded(Number(base ?? 0) + value);
  const lines = new Map();
  for (const path of svg.querySelectorAll("path")) {
    const name = path.dataset.id ?? label.querySelector("b").textContent;
    lines.set(name, [...(lines.get(name) ?? []), ...samplesOf(path)]);
  }
  return [...lines].map(([name, line]) => {
    const sample = sampleAt(line, x, reach);
    if (!sample) return `${name}: No value`;
    const when = Math.abs(sample.x - x) > reach ? ` (sampled at ${timeAt(svg, sample.x)})` : "";
    return `${name}: ${spell(sample.value * 10 ** power)} ${unit}`.trim() + when;
  });
}

const laneNames = (svg) => svg.dataset.lanes?.split("\n") ?? [""];

// The strokes of one lane, each with its path.
function strokesOf(svg, lane) {
  const depth = svg.viewBox.baseVal.height / laneNames(svg).length;
  return [...svg.querySelectorAll("path")].flatMap((path) =>
    pieces(path)
      .filter(([, band]) => Math.floor(band / depth) === lane)
      .map(([left, , width]) => ({ path, from: left / 1e3, to: (left + width) / 1e3 })),
  );
}

function readLanes(svg, x, lane) {
  const bands = Number(svg.dataset.bands);
  const hits = new Map();
  for (const { path, from, to } of strokesOf(svg, lane)) {
    if (from <= x && (x < to || to === 1)) hits.set(path, (hits.get(path) ?? 0) + 1);
  }
  const lines = [...hits].map(([path, count]) =>
    bands > 1 && !path.matches(".unsampled")
      ? `${path.dataset.id}: about ${Math.min(100, (100 * count) / bands)}%`
      : path.dataset.id,
  );
  return [laneNames(svg)[lane], ...(lines.length ? lines : ["No value"])];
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

function point({ target, clientX, clientY }) {
  const svg = target.closest(OVER_TIME);
  const mark = target.closest("[data-tip]");
  if (!svg) return mark ? say(mark.dataset.tip, clientX, clientY) : hide();
  const box = svg.getBoundingClientRect();
  const [x, y] = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  sayMoment(svg, clamp(x, 0, 1), clamp(y, 0, 1));
}

document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
document.addEventListener("focusout", hide);
document.documentElement.addEventListener("mouseleave", hide);

// The times at which the keyboard stops: each sample of a strip, or each cell of a lane.
function stopsOf(svg, lane) {
  const ascending = (times) => [...new Set(times)].sort((a, b) => a - b);
  if (!svg.dataset.lanes) {
    return ascending([...svg.querySelectorAll("path")].flatMap(samplesOf).flat().map(({ x }) => x));
  }
  const edges = ascending([0, 1, ...strokesOf(svg, lane).flatMap(({ from, to }) => [from, to])]);
  return edges.slice(1).map((edge, index) => (edges[index] + edge) / 2);
}

const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -1e9, End: 1e9 };
const LANE_STEPS = { ArrowUp: -1, ArrowDown: 1 };

// A chart takes the focus as a whole. `move` gets a step along it and a step across it.
function steer(chart, move) {
  chart.tabIndex = 0;
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && move(0, 0));
  chart.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hide();
    const known = event.key in STEPS || event.key in LANE_STEPS;
    if (!known || event.target !== chart || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(STEPS[event.key] ?? 0, LANE_STEPS[event.key] ?? 0);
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

for (const chart of document.querySelectorAll(".marks")) {
  const marks = chart.querySelectorAll("[data-tip]:not(.single)");
  let here = 0;
  if (marks.length === 0) continue;
  steer(chart, (along, across) => {
    here = clamp(here + along + across, 0, marks.length - 1);
    if (along || across) marks[here].scrollIntoView({ block: "nearest", inline: "nearest" });
    sayMark(marks[here]);
  });
}
