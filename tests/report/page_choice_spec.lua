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
    assert.equal(20, pages.count(page, ">left out</td>"))
    has(page, "Speed against cost")
    lacks(page, "<h2>Scaling</h2>")
  end)

  it("tells a failure from a point that was dropped", function()
    local page = page_of(sandbox.new(), {
      measure = function(p)
        return { wall = hybrid.seconds(p), status = p.ranks == 128 and "failed" or "ok" }
      end,
    })
    has(page, 'title="ranks 128, threads 1: 10 runs failed">failed</td><td class="blank"')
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
