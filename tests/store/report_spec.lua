local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("a stored folder #asan", function()
  local box
  before_each(function()
    box = sandbox.new()
    exits(0, box:sh(("cp -r '%s/tests/fixtures/format-1' out"):format(sandbox.root)))
  end)

  it("of format 1 opens whole, with the figures that it had", function()
    local stored = box:json "out/summary.json"
    exits(0, box:sh "rm out/summary.*; benchlua report out && benchlua compare out out")
    local fresh = box:json "out/summary.json"
    assert.equal(2, #fresh.points)
    for index, point in ipairs(stored.points) do
      for _, key in ipairs { "params", "n", "median", "ci", "speedup", "speedup_ci" } do
        assert.same(assert(point[key]), fresh.points[index][key])
      end
      assert.equal(point.bottleneck.kind, fresh.points[index].bottleneck.kind)
    end
    assert.equal(stored.scaling[1].recommended, fresh.scaling[1].recommended)
    has(box:read "out/report.html", "threads.csv")
  end)

  it("gives the same report wherever it lies", function()
    exits(0, box:sh "cp -r out 'a copy'; benchlua report out && benchlua report 'a copy'")
    for _, name in ipairs { "summary.json", "summary.csv", "report.html" } do
      assert.equal(box:read("out/" .. name), box:read("a copy/" .. name))
    end
  end)

  it("is read with keys that this version does not know", function()
    box:write(
      "out/runs.jsonl",
      (box:read("out/runs.jsonl"):gsub('"status"', '"novel":[{"a":null}],%0'))
    )
    exits(0, box:sh "benchlua report out")
    assert.equal(6, box:json("out/summary.json").points[1].n)
  end)

  it("has no code run from it, and nothing read outside it", function()
    box:write("secret.csv", "t,classified\n0,1\n1,2\n")
    for _, name in ipairs { "script.lua", "dkjson.lua", "argparse.lua", "lfs.lua" } do
      box:write("out/" .. name, "io.open(os.getenv 'SANDBOX' .. '/ran', 'w')")
    end
    exits(0, box:sh "cd out && benchlua report . && benchlua compare . .")
    assert.is_false(box:exists "ran")
    exits(
      0,
      box:sh [[for file in out/script.lua out/runs/*/cpu.csv; do ln -sf "$PWD/secret.csv" $file; done]]
    )
    box:write(
      "out/runs.jsonl",
      (box:read("out/runs.jsonl"):gsub('"memory":', '"../../../secret":'))
    )
    exits(0, box:sh "benchlua report out")
    lacks(box:read "out/report.html", "classified")
    box:write("out/runs.jsonl", (box:read("out/runs.jsonl"):gsub('"runs/0001"', '"runs/../.."')))
    has(exits(2, box:sh "benchlua report out").err, "line 1 is damaged: 'dir'")
  end)
end)
