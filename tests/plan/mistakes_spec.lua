local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("an axis on the command line", function()
  local FIRST = "bench.experiment { command = 'true --size=1', runs = 1, collectors = {} }\n"

  it("may belong to a later experiment", function()
    for _, later in ipairs {
      "command = function() return 'true' end, sweep = { size = { 1 } }",
      "command = 'true {size}', sweep = { ['si' .. 'ze'] = { 1 } }",
    } do
      local box, source =
        sandbox.new(), FIRST .. "bench.experiment { runs = 1, collectors = {}, %s }"
      has(exits(0, box:script(source:format(later), "size=7")).err, "has no axis 'size'")
      assert.equal(7, box:runs("out-2")[1].params.size)
    end
  end)

  it("is refused before anything runs if the script has no such key", function()
    local box = sandbox.new()
    has(exits(2, box:script("-- of any size\n" .. FIRST, "size=7")).err, "there is no such axis")
    assert.is_false(box:exists "out")
  end)
end)

describe("a `command` function", function()
  local SCRIPT = [[local calls = 0
    bench.experiment { runs = 2, collectors = {}, sweep = { n = { 1, 2 } },
      setup = "touch made", cleanup = "touch cleaned",
      command = function(p) calls = calls + 1; return 'true ' .. p.%s end }
    print(calls)]]

  it(
    "is called once for each run",
    function() has(exits(0, sandbox.new():script(SCRIPT:format "n")).out, "\n4\n") end
  )

  it(
    "has its mistake named by its line: by --dry-run before `setup`, or else at its run",
    function()
      local box, mistake = sandbox.new(), "x.lua:4: attempt to concatenate a nil value (field 'm')"
      has(exits(2, box:script(SCRIPT:format "m", "--dry-run")).err, mistake)
      assert.is_false(box:exists "made")
      has(exits(2, box:script(SCRIPT:format "m")).err, mistake)
      assert.is_true(box:exists "cleaned")
    end
  )
end)
