local difference = require "benchlua.run.check.difference"
local matches = require "benchlua.run.metrics.matches"
local sandbox = require "tests.support.sandbox"
local secrets = require "benchlua.base.secrets"

describe("the first difference between two outputs", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function first(right, own, options, known)
    local sides = { { path = box:write("right", right) }, { path = box:write("own", own) } }
    return difference.first(sides[1], sides[2], options or {}, known or secrets.new())
  end

  it("names the line, and quotes both", function()
    assert.is_nil(first("a\nsum 6\n", "a\nsum 6\n"))
    assert.equal("line 2 is 'sum 7' instead of 'sum 6'", first("a\nsum 6\n", "a\nsum 7\n"))
    assert.equal("line 2 is missing instead of 'b'", first("a\nb\n", "a\n"))
    assert.equal("line 2 is 'b' instead of nothing", first("a\n", "a\nb\n"))
    assert.equal("line 1 is '1.00' instead of '1.0'", first("1.0", "1.00"))
    assert.is_string(first("a b", "a  b"))
    assert.is_string(first("a\n", ""))
  end)

  it("passes over line endings, a byte order mark, and the lines to ignore", function()
    assert.is_nil(first("a\nb\n", "\239\187\191a\r\nb"))
    local options = { ignore = { "^took .* s$", "^note" } }
    assert.is_nil(first("took 1 s\na\n", "note\r\na\r\ntook 2 s\r\nnote\r\n", options))
    assert.equal("line 3 is 'b' instead of 'a'", first("a\n", "note\nnote\nb\n", options))
  end)

  it("takes numbers amid text by their values", function()
    local options = { tolerance = 1e-9 }
    for right, own in pairs {
      ["e=1e-9;"] = "e=1.0E-09;",
      ["x 0.15D+03 y"] = "x   150. y",
      ["(0,-0.0)"] = "(-0,+0e5)",
      ["NaN inf -Infinity"] = "-nan +Inf -inf",
      ["1.0000000001s,.5"] = "1.0000000002s,0.5",
      ["10.000000000"] = " 9.9999999999",
    } do
      assert.is_nil(first(right, own, options), right)
    end
    for right, own in pairs {
      ["1.0"] = "1.00000001",
      ["2.0"] = "nan",
      ["inf"] = "-inf",
      ["1e308"] = "inf",
      ["0"] = "1e-300",
      ["3e9123"] = "4e9123",
      ["0xffffffffffff0"] = "0xffffffffffff1",
      ["3 4"] = "3",
      ["x 5"] = "y 5",
      ["-6"] = "6",
      ["crc 12345678901234567890"] = "crc 12345678901234567891",
      ["a123456789012"] = "a123456789013",
    } do
      assert.is_string(first(right, own, options), right)
    end
  end)

  it("allows noise around 0 only with an absolute tolerance, and says so", function()
    local right, own = "residual 0 of (1000.0)", "residual -3e-17 of (1000.0000001)"
    sandbox.has(first(right, own, { tolerance = 1e-9 }), "need `absolute_tolerance`")
    sandbox.lacks(first("1.0", "1.1", { tolerance = 1e-9 }), "absolute")
    local both = { tolerance = 1e-9, absolute_tolerance = 1e-12 }
    assert.is_nil(first(right, own, both))
    assert.is_nil(first("0.0 5", "1e-13 5", { absolute_tolerance = 1e-12 }))
    assert.is_string(first(right, own, { absolute_tolerance = 1e-12 }))
    assert.equal("line 1 is '1e-11' instead of '0'", first("0", "1e-11", both))
  end)

  it("holds a binary file to every byte", function()
    assert.equal("byte 6 differs", first("\0 1.00", "\0 1.01", { tolerance = 0.1 }))
    assert.equal("byte 2 differs", first("\0\n", "\0\r\n"))
  end)

  it("follows a line that is longer than its memory", function()
    local right, own = ("1.5, "):rep(30000), ("1.50000001,"):rep(30000)
    assert.is_nil(first(right .. "7\nend", own .. "7.0\nend", { tolerance = 1e-6 }))
    local found = first(right .. "7\n", right .. "8\n")
    assert.matches("^line 1 is '….*1.5, 8' instead of '….*1.5, 7'$", found)
    assert.is_true(#found < 200)
    assert.is_nil(first(right .. "\nend", own .. "\nend", { ignore = { "^1" } }))
  end)

  it("quotes no part of a secret", function()
    local known, secret = secrets.new(), ("s3cr3t"):rep(12)
    known:add(secret)
    sandbox.lacks(first(secret .. " 1", secret .. " 2", {}, known), "cr3t")
  end)

  it("compares stopped runs as far as both got", function()
    local function stopped(name, content)
      local path = box:write(name, content)
      return { path = path, size = difference.before_last(path, matches.pattern "^step (%d+)") }
    end
    local right = stopped("right", "step 1\ne 5\nstep 2\ne 6\nstep 3\nKeyboardInterrupt\n")
    local function against(own) return difference.first(right, own, {}, secrets.new()) end
    assert.is_nil(against(stopped("own", "step 1\ne 5\nstep 2\ne")))
    assert.is_nil(against(stopped("own", "step 1\ne 5\nstep 2\ne 6\nstep 3\ne 7\nstep 4\n")))
    assert.matches("^line 4 ", against(stopped("own", "step 1\ne 5\nstep 2\ne 9\nstep 3\n")))
    assert.matches("^line 3 is missing", against { path = box:write("own", "step 1\ne 5\n") })
  end)
end)
