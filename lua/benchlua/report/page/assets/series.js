// Reads values back from the paths of the charts over time: strips, and lanes.

// So many pixels beside a sample still count as pointing at it.
const REACH = 4;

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

// The times at which the keyboard stops: each sample of a strip, or each cell of a lane.
function stopsOf(svg, lane) {
  const ascending = (times) => [...new Set(times)].sort((a, b) => a - b);
  if (!svg.dataset.lanes) {
    return ascending([...svg.querySelectorAll("path")].flatMap(samplesOf).flat().map(({ x }) => x));
  }
  const edges = ascending([0, 1, ...strokesOf(svg, lane).flatMap(({ from, to }) => [from, to])]);
  return edges.slice(1).map((edge, index) => (edges[index] + edge) / 2);
}
