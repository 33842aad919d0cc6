-- What must hold of every report page. Each function returns the faults that it finds, in words.

local tables = require "benchlua.base.tables"

local audit = {}

local NAME =
  [[const name = (it) => `${it.tagName} ${(it.ariaLabel ?? it.textContent).trim().slice(0, 40)}`;]]

-- A line of text is as far as it shows: a box that scrolls or clips hides the rest.
local LAYOUT = NAME
  .. [[
for (const details of all("details")) details.open = true;
const { scrollWidth, clientWidth } = document.documentElement;
const faults = scrollWidth > clientWidth ? ["the page is wider than the window"] : [];
const lines = [], range = document.createRange();
const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const owner = texts.currentNode.parentElement;
  if (!texts.currentNode.data.trim() || !owner.checkVisibility() || owner.closest(".cross, .tip")) continue;
  const clip = owner.closest(".scroll, pre, .frames b, .bar svg")?.getBoundingClientRect();
  range.selectNode(texts.currentNode);
  for (const box of range.getClientRects()) {
    const [left, right] = [Math.max(box.left, clip?.left ?? -1e9), Math.min(box.right, clip?.right ?? 1e9)];
    const [top, bottom] = [box.top + box.height / 5, Math.min(box.bottom - box.height / 5, clip?.bottom ?? 1e9)];
    if (left < right && top < bottom) lines.push({ owner, left, right, top, bottom });
  }
}
lines.forEach((a, index) => {
  if (a.left < 0 || a.right > clientWidth) faults.push(`${name(a.owner)} leaves the window`);
  const b = lines.find((b, other) => other > index && a.owner !== b.owner && a.top < b.bottom && b.top < a.bottom
    && a.left + 1 < b.right && b.left + 1 < a.right);
  if (b) faults.push(`${name(a.owner)} overlaps ${name(b.owner)}`);
});
return faults;
]]

-- Text that leaves the window or lies on other text, with everything unfolded.
function audit.layout(tab) return tab:ask(LAYOUT) end

-- The page looks at its focus after each key, which spares a round trip for each.
local WATCH = NAME
  .. [[
const stops = visible("a[href], button:enabled, input, select, summary, [tabindex='0']")
  .filter((stop) => getComputedStyle(stop).visibility === "visible");
const silent = visible("[data-tip], .strip svg, .lanes svg").filter((mark) => !mark.closest("[tabindex='0'], a"));
window.walk = { stops, seen: [], faults: silent.map((mark) => `${name(mark)} has a value that no key reaches`) };
addEventListener("keyup", () => {
  const stop = document.activeElement, box = stop.getBoundingClientRect();
  const bar = stop.closest(".panel") && visible(".chooser")[0]?.getBoundingClientRect();
  const fault = (words) => walk.faults.push(`${name(stop)} ${words}`);
  walk.seen.push(stop);
  if (getComputedStyle(stop).outlineStyle === "none") fault("does not show the focus");
  if (box.bottom <= 0 || box.top >= innerHeight) fault("is out of sight");
  if (bar && box.top < bar.bottom && box.height < innerHeight / 2) fault("is under the chooser");
  if (stop.matches(".strip svg, .lanes svg, figure.marks") && !shownTip()) fault("shows no value");
});
stops[0].focus();
return stops.length;
]]

local JUDGE = NAME
  .. [[
const way = [...walk.stops.slice(1), ...walk.stops.toReversed().slice(1)];
const astray = way.findIndex((stop, step) => walk.seen[step] !== stop);
return astray < 0 ? walk.faults : [`Tab reached ${name(walk.seen[astray])}, not ${name(way[astray])}`];
]]

-- Goes by Tab from the first stop to the last, and back by Shift+Tab.
function audit.keyboard(tab)
  local forward = {}
  for step = 1, tab:ask(WATCH) - 1 do
    forward[step] = "Tab"
  end
  local back = tables.map(forward, function() return "Shift+Tab" end)
  tab:press(table.unpack(tables.chain(forward, back)))
  return tab:ask(JUDGE)
end

return audit
