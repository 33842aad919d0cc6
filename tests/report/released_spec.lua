-- The fixture is a whole folder of the release 0.1.0, with its extra runs and its own summary.
-- Other tasks ran beside it, so its verdict is no label.

local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("a folder that the release explained", function()
  it("opens with its figures, its stacks and its samples", function()
    local box = sandbox.new()
    exits(0, box:sh(("cp -r '%s/tests/fixtures/format-1-explained' out"):format(sandbox.root)))
    local stored = box:json "out/summary.json"
    exits(0, box:sh "rm out/summary.*; benchlua report out")
    local fresh, page = box:json "out/summary.json", box:read "out/report.html"
    for index, point in ipairs(stored.points) do
      for _, key in ipairs { "params", "values", "speedup", "efficiency", "cpus_used", "metrics" } do
        assert.same(assert(point[key]), fresh.points[index][key])
      end
    end
    assert.same(stored.scaling[1].why.stacks, assert(fresh.scaling[1].why.stacks))
    for _, part in ipairs { "Flame graph", "update_index", "Each CPU", "Each thread" } do
      has(page, part)
    end
    lacks(page, "No chart")
  end)
end)
