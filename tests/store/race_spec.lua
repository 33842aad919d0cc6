local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"

describe("one-liners and scripts that start together", function()
  it("each get a folder in results/, with no complaint", function()
    local box = sandbox.new()
    box:write(
      "x.lua",
      'require("benchlua").experiment { name = "true", command = { "true" }, runs = 1 }'
    )
    local result = box:sh [[export XDG_STATE_HOME=$PWD/state
      for try in $(seq 12); do
        mkdir $try; cd $try
        for n in 1 2 3; do benchlua run -q -N -r 1 --collect none true || echo failed >&2 & done
        benchlua ../x.lua -q || echo failed >&2; wait; cd ..
      done]]
    assert.is_nil(("\n" .. result.err):match "\n(benchlua:[^\n]*)")
    sandbox.lacks(result.err, "failed")
    sandbox.lacks(result.err, "cannot")
    for try = 1, 12 do
      assert.equal(5, #files.list(box:path(try .. "/results")))
      assert.equal(1, #box:runs(try .. "/results/latest"))
    end
  end)
end)
