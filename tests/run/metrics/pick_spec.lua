local printed = require "tests.support.printed"
local sandbox = require "tests.support.sandbox"

describe("a pattern with several matches", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function read(pattern, pick, ...)
    return printed.reader(box, { pattern = pattern, pick = pick })(...)
  end

  it("is ambiguous if they differ, and keeps both lines", function()
    for _, case in ipairs {
      { "warm-up: 50 ops/s", "total: 100 ops/s" },
      { "warm-up: 50 ops/s", "total: nan ops/s" },
      { "warm-up: 50 ops/s", "total: -- ops/s" },
      { "warm-up: 50 ops/s", "total: 1,050 ops/s" },
      { "warm-up: 1,050 ops/s", "total: 50 ops/s" },
    } do
      for _, run in ipairs {
        read("(%S+) ops/s", nil, case[1] .. ("\n."):rep(100000) .. "\n" .. case[2]),
        read("(%S+) ops/s", nil, case[1], case[2]),
      } do
        assert.same({}, run.metrics)
        sandbox.has(run.ambiguous.m.advice, ("  | %s\n  | %s\n"):format(case[1], case[2]))
      end
    end
    assert.is_table(read("x (%d+)", nil, "x 5 ms\nx 5 us\n").ambiguous)
  end)

  it("gives their value if they agree, and passes over words", function()
    assert.equal(5, read("x (%S+)", nil, "x 5\nx 5.0\n", "x 5 again\n").metrics.m)
    assert.equal(1, read("x (%d+)", nil, "x 1 s\nx 1000 ms\n").metrics.m)
    assert.equal(7, read("(%S+) ops/s", nil, "rates in ops/s\n7 ops/s\nno ops/s\n").metrics.m)
    assert.equal(90, read("(%d+)", nil, "0:01:30\n").metrics.m)
    assert.equal(9, read("(%d+) ops", nil, "5 ops\r7 ops\r9 ops\n").metrics.m)
    assert.equal(9, read(".*x (%d+)", nil, "x 5\nx 9\n" .. ("x y\n"):rep(9000)).metrics.m)
  end)

  it("gives what its pick says, in one unit", function()
    local expected =
      { first = 4, last = 2, mean = 251.75, median = 3, sum = 1007, min = 1, max = 1000 }
    for pick, value in pairs(expected) do
      local run = read("t=(%S+)", pick, "t=4ms\nt=1s\nt=1000us t=2ms\n", "t=77ms\n")
      assert.same({ value, "ms" }, { run.metrics.m, run.units.m }, pick)
    end
    assert.equal(77, read("t=(%d+)", "last", "", "t=5 t=77\n").metrics.m)
    assert.equal(6, read(" (%d+) ", "sum", " 1 2 3 ").metrics.m)
  end)

  it("gives nothing if a match that counts is no number", function()
    for _, pick in ipairs { "last", "sum", "max" } do
      sandbox.has(read("x (%S+)", pick, "x 5\nx NaN\n").warnings[1], "not a number")
    end
  end)

  it("counts each once in a long output", function()
    local lines = {}
    for index = 1, 9000 do
      lines[index] = ("\27[1mstep\27[0m %s %d\r\n"):format(("."):rep(index % 37), index)
    end
    for _, pattern in ipairs { "(%d+)", "^step %.* (%d+)$", "(%d+)$", "step.-(%d+)\n" } do
      assert.equal(9000 * 9001 / 2, read(pattern, "sum", table.concat(lines)).metrics.m, pattern)
    end
  end)
end)
