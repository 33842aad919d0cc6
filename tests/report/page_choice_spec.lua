local browser = require "tests.support.browser"
local folder = require "tests.support.folder"
local hybrid = require "tests.support.hybrid"
local pages = require "tests.support.pages"
local sandbox = require "tests.support.sandbox"

local has, lacks = sandbox.has, sandbox.lacks

local function page_of(box, options)
  return pages.render(folder.write(hybrid.results(options), box:path "out"))
end

local function placed(values, plan)
  plan.choose = { "place" }
  return { axes = { { name = "place", values = values } }, plan = plan }
end

describe("the page of a choice", function()
  it("has the command, a map for each placement, and no curve along one axis", function()
    local page = page_of(sandbox.new(), placed({ "compact", "spread" }, {}))
    has(page, "<pre>\nmpirun -np 8 ./solver -t 16 mesh.in</pre>")
    has(
      pages.text(page),
      "ranks × threads 8 × 16 place spread Speedup 57.59× against 1 rank × 1 thread"
    )
    assert.equal(2, pages.count(page, '<table class="heat">'))
    assert.equal(1, pages.count(page, "★"))
    assert.equal(20, pages.count(page, '<td class="blank"></td>'))
    has(page, "Speed against cost")
    lacks(page, "<h2>Scaling</h2>")
  end)

  it("tells a failure from a point that was dropped", function()
    local page = page_of(sandbox.new(), {
      measure = function(p)
        return { wall = hybrid.seconds(p), status = p.ranks == 128 and "failed" or "ok" }
      end,
    })
    has(page, 'title="ranks 128, threads 1: 10 runs failed">failed</td><td class="blank"></td>')
  end)

  it("keeps users' text text, and the winner among too many maps", function()
    local values = { "a", "b", "c", "d", "e", "f", "g", pages.HOSTILE }
    local options = placed(values, { command = "run {place}" })
    function options.measure(p) return { wall = hybrid.seconds(p) * (#p.place > 1 and 1 or 2) } end
    local page = page_of(sandbox.new(), options)
    lacks(page, "<img")
    assert.equal(6, pages.count(page, '<table class="heat">'))
    assert.equal(1, pages.count(page, "★"))
    has(page, "Not all points fit here")
  end)

  it("is made whatever the objective's values are", function()
    for _, value in ipairs { 0, -1, 1e-320, 1e300 } do
      local page = page_of(sandbox.new(), {
        plan = { objective = { name = "x", direction = "maximize" } },
        measure = function(p) return { wall = 0, metrics = { x = value * p.ranks } } end,
      })
      assert.equal(1, pages.count(page, "★"))
      lacks(page:gsub("<script>.*", ""), "nan%")
    end
  end)
end)

describe("the page of a choice in Chromium", function()
  if not browser.expected() then return pending "needs chromium-headless-shell" end

  local function ask(script, window)
    local box = sandbox.new()
    local page = page_of(box, placed({ "compact", "spread" }, { min_efficiency = 0.7 }))
    return (browser.ask(box, page, script, window))
  end

  it("marks the winner and the fastest in their rows and columns", function()
    local seen = ask [[
      const place = (cell) => [
        cell.closest(".pair > div").querySelector("h3").innerText,
        cell.parentNode.cells[0].innerText,
        cell.closest("table").rows[0].cells[cell.cellIndex].innerText,
        getComputedStyle(cell).outlineStyle,
      ].join(" ");
      const ring = all(".costs figure:last-child circle.chosen")[0];
      const limit = all(".costs figure:last-child line.rule")[0];
      return {
        marked: all(".maps td.chosen, .maps td.fastest").map(place),
        tip: hover(ring),
        is_cheap: ring.getBoundingClientRect().left < limit.getBoundingClientRect().left,
      };
    ]]
    assert.same({ "place spread 8 4 solid", "place spread 8 16 dashed" }, seen.marked)
    has(seen.tip, "ranks 8, threads 4, place spread: 24.9× for 1.29 core-hours")
    assert.is_true(seen.is_cheap)
  end)

  it("fits a narrow window, with no map cut off", function()
    local script = [[
      const spills = (element) => element.scrollWidth > element.clientWidth;
      return [spills(document.documentElement), all(".maps .scroll").map(spills)];
    ]]
    assert.same({ false, { false, false } }, ask(script, { width = 500 }))
  end)
end)
