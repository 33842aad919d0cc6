// The point chooser and the tooltips. Everything else on the page works without this.
"use strict";

const chooser = document.querySelector(".chooser select");
if (chooser) {
  chooser.parentElement.hidden = false;
  chooser.addEventListener("change", () => {
    for (const panel of document.querySelectorAll(".panel")) {
      panel.hidden = panel.id !== chooser.value;
    }
  });
}

function overlay(className) {
  const element = Object.assign(document.createElement("div"), { className, hidden: true });
  return document.body.appendChild(element);
}

const tip = overlay("tip");
const cursor = overlay("cursor");

const rounded = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: value >= 1000 ? 4 : 3 });

// The numbers of a path, as a list for each of its pieces.
const pieces = (path) =>
  path.getAttribute("d").split("M").slice(1).map((piece) => piece.split(/[ h]/).map(Number));

// Each line's sample nearest to `x`, which runs from 0 to 1.
function readStrip(svg, x) {
  const label = svg.closest(".strip");
  const nearest = new Map();
  for (const path of svg.querySelectorAll("path")) {
    const name = path.dataset.id ?? label.querySelector("b").textContent;
    for (const piece of pieces(path)) {
      for (let index = 0; index + 1 < piece.length; index += 2) {
        const [time, value, nextTime, nextValue] = piece.slice(index, index + 4);
        const onLevel = value === nextValue && time <= x * 1e4 && x * 1e4 <= nextTime;
        const distance = onLevel ? 0 : Math.abs(time - x * 1e4);
        if (distance < (nearest.get(name)?.distance ?? Infinity)) {
          nearest.set(name, { distance, value: value * 10 ** svg.dataset.power });
        }
      }
    }
  }
  const unit = label.querySelector("small").textContent;
  return [...nearest].map(([name, { value }]) => `${name}: ${rounded(value)} ${unit}`.trim());
}

// The lane at `y`, and what its bands show at `x`.
function readLanes(svg, x, y) {
  const names = svg.dataset.lanes.split("\n");
  const lane = Math.min(names.length - 1, Math.floor(y * names.length));
  const depth = svg.viewBox.baseVal.height / names.length;
  const bands = Number(svg.dataset.bands);
  const lines = [names[lane]];
  for (const path of svg.querySelectorAll("path")) {
    const hits = pieces(path).filter(
      ([left, band, width]) =>
        Math.floor(band / depth) === lane && left <= x * 1e3 && x * 1e3 < left + width,
    ).length;
    const share = bands > 1 ? `: about ${Math.min(100, (100 * hits) / bands)}%` : "";
    if (hits > 0) lines.push(path.dataset.id + share);
  }
  return lines;
}

function describeMoment(svg, event) {
  const box = svg.getBoundingClientRect();
  const within = (share) => Math.max(0, Math.min(1, share));
  const x = within((event.clientX - box.left) / box.width);
  const y = within((event.clientY - box.top) / box.height);
  const { span, unit } = svg.closest(".run").dataset;
  const all = svg.closest(".collectors").getBoundingClientRect();
  cursor.style.cssText = `left:${event.clientX}px;top:${all.top}px;height:${all.height}px`;
  const lines = svg.dataset.lanes ? readLanes(svg, x, y) : readStrip(svg, x);
  return [`at ${rounded(x * span)} ${unit}`, ...lines].join("\n");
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

function hide() {
  tip.hidden = cursor.hidden = true;
}

function show(event) {
  const svg = event.target.closest(".strip svg, .lanes svg");
  const words = svg ? describeMoment(svg, event) : event.target.closest("[data-tip]")?.dataset.tip;
  if (!words) return hide();
  tip.textContent = words;
  tip.hidden = false;
  cursor.hidden = !svg;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const above = event.clientY - tip.offsetHeight - 10;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, room))}px`;
  tip.style.top = `${above > 0 ? above : event.clientY + 20}px`;
}

document.addEventListener("pointermove", show);
document.addEventListener("pointerdown", show);
document.addEventListener("scroll", hide);
document.documentElement.addEventListener("mouseleave", hide);
