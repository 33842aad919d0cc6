local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("a file that is far too large", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("is refused as a script or a collector, even if it has no end", function()
    box:sh "truncate -s 1T big.lua"
    for _, line in ipairs { "big.lua", "/dev/zero", "run --collect big.lua true" } do
      assert.matches(
        "[ao]: it is larger than the limit of 8 MiB",
        exits(2, box:sh("benchlua " .. line)).err
      )
    end
  end)

  for _, name in ipairs { "experiment.json", "state.json", "runs.jsonl", "ledger.txt" } do
    it("is named with the limit if it is a folder's " .. name, function()
      exits(0, box:sh("benchlua run -r 1 --out out true && truncate -s 1T out/" .. name))
      local result = exits(2, box:sh "benchlua resume out --runs 2")
      has(result.err, "out/" .. name)
      assert.matches("than the limit of %d+ MiB", result.err)
    end)
  end
end)

describe("a folder that was converted to Unicode NFD", function()
  local box
  before_each(function()
    box = sandbox.new()
    exits(
      0,
      box:script [[bench.experiment { command = "echo 7", sweep = { kind = { "café", "tea" } },
        metrics = { ["durée"] = "(%d+)" }, minimize = "durée", runs = 2 }]]
    )
  end)

  local function convert(word, name)
    local path = "out/" .. name
    box:write(path, (box:read(path):gsub(word .. "é", word .. "e\u{301}")))
  end

  it("gives the same results if all of it was", function()
    for _, name in ipairs { "experiment.json", "runs.jsonl" } do
      convert("", name)
    end
    exits(0, box:sh "benchlua report out")
    local points = box:json("out/summary.json").points
    assert.same({ 2, 7, 2, 7 }, { points[1].n, points[1].median, points[2].n, points[2].median })
  end)

  it("is like one in which a run has a parameter that is no axis", function()
    box:sh [[sed -i '1s/"params":{/&"size":"big",/' out/runs.jsonl]]
    has(
      exits(2, box:sh "benchlua report out").err,
      "line 1 is damaged: experiment.json has no size"
    )
  end)

  for _, name in ipairs { "experiment.json", "runs.jsonl" } do
    for _, word in ipairs { "caf", "dur" } do
      it(("says so if only %sé in %s was"):format(word, name), function()
        convert(word, name)
        for _, line in ipairs { "report out", "compare out out", "resume out" } do
          has(exits(2, box:sh("benchlua " .. line)).err, "another Unicode form")
        end
      end)
    end
  end
end)
