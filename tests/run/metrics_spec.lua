local metrics = require "benchlua.run.metrics"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"

local CHUNK = 1 << 16

describe("a metric's pattern", function()
  local box
  before_each(function() box = sandbox.new() end)

  -- Returns the value, or nil and the warning.
  local function extract(output, pattern)
    local run = { metrics = {}, warnings = {} }
    os.remove(box:path "stdout") -- some file systems sync a file that is written anew
    local paths = { stdout = box:write("stdout", output), stderr = box:path "none" }
    metrics.extract({ m = pattern }, run, box.dir, paths)
    assert.equal(run.metrics.m and 0 or 1, #run.warnings)
    return run.metrics.m, run.warnings[1]
  end

  it("gives nothing for a part of a number, and says so", function()
    for _, case in ipairs {
      { "1,234.5 ops/s", "([%d.]+) ops/s" },
      { "1.2e3 ops/s", "([%d.]+) ops/s" },
      { "rate: 12,5", "^rate: ([%d.]+)" },
      { "1.2e-3 s", "(%-?[%d.]+) s" },
      { "1.2D+03 s", "([%d.]+) s" },
      { "rate 1.2×10^3", "rate ([%d.]+)" },
      { "delta -5", "delta%D*(%d+)" },
      { "delta −5.5", "([%d.]+)" },
      { "took .5 s", "(%d+) s" },
      { "1234 ops", ".*(%d+) ops" },
      { "1234 ops", "(%d%d%d) ops" },
      { "1 234 ops", " (%d+) ops" },
      { "1,234.5 ops", "(%d+)%.%d+ ops" },
      { "latency: 1,234.5, errors: 0", "latency: ([%d.]+)," },
      { "latency: 1,234.5, errors: 0", "latency: ([^,]+)" },
      { "ok, rate: 1,234", "ok, rate: (%d+)" },
      { "rate=12,5,errors=0", "rate=(%d+)" },
      { '"GET","1,234.5"', '([%d.]+)"$' },
      { "a,1.5,2.5", "(%d+)$" },
      { "It took 12.5.", "took (%d+)%." },
      { "5-10 ms", "(%-?%d+) ms" },
      { "\27[32m1,234 ops", "(%d+) ops" },
      { "\27[31m-5 ops", "(%d+) ops" },
      { "rate 1.2k", "rate ([%d.]+)" },
      { "real 1m30.5s", "([%d.]+)s" },
      { "1:01.50elapsed", "([%d.]+)elapsed" },
      { "rate1,234.5 ops/s", "([%d.]+) ops/s" },
      { "mask 0x10", "0x(%x+)" },
      { "mask 0x1f", "mask (%d+)" },
      { "mask 0b101", "(%d+)$" },
    } do
      local value, warning = extract(case[1] .. "\n", case[2])
      assert.is_nil(value, case[1] .. " with " .. case[2])
      if not warning:find "not a number" then sandbox.has(warning, "only part of a number") end
    end
  end)

  it("reads fields, versions, dates, ranges and the ends of sentences", function()
    for _, case in ipairs {
      { "4,250", "^(%d+),", 4 },
      { "4,250", ",(%d+)", 250 },
      { "4,250", "^([^,]+)", 4 },
      { "4,250", "([^,]+)$", 250 },
      { "4,250,abc", "^(%d+),", 4 },
      { "1,200,300", "^%d+,(%d+)", 200 },
      { "1,200,300", "^[^,]*,[^,]*,([^,]*)", 300 },
      { "get,12,345", "^get,(%d+)", 12 },
      { "get,12,345", "(%d+)$", 345 },
      { "get,-12,345", "^get,([^,]+)", -12 },
      { "lz4,250", "(%d+)$", 250 },
      { "4,1234.5", "([%d.]+)$", 1234.5 },
      { "1.5,2.5,3.5", ",([%d.]+)", 2.5 },
      { '"GET","81300.81","0.3"', '"GET","([%d.]+)"', 81300.81 },
      { '{"a":1,"b":2.5}', '"a":(%d+)', 1 },
      { "threads=4,1200", "threads=(%d+),", 4 },
      { "4 250 300", "^%d+ (%d+)", 250 },
      { "4 250 1.5", "^(%d+)", 4 },
      { "4  250", "(%d+)$", 250 },
      { "p99 120 us", "(%d+) us", 120 },
      { "12:30:15 250 ms", "(%d+) ms", 250 },
      { "run 1/3 250 ms", "(%d+) ms", 250 },
      { "Lua 5.4.6", "Lua (%d+%.%d+)", 5.4 },
      { "Lua 5.4.6", "Lua (%d+)", 5 },
      { "Lua 5.4.6", "(%d+)$", 6 },
      { "v5.4", "v(%d+)%.", 5 },
      { "v5.4", "v%d+%.(%d+)", 4 },
      { "2026-12-26T10:00", "(%d+)%-", 2026 },
      { "2026-12-26T10:00", "%d+%-%d+%-(%d+)", 26 },
      { "26.12.2026", "(%d+)$", 2026 },
      { "20261226", "%d%d%d%d(%d%d)%d%d", 12 },
      { "5-10 ms", "(%d+) ms", 10 },
      { "5-10 ms", "(%d+)", 5 },
      { "5–10 ms", "(%d+) ms", 10 },
      { "5%-10%", "(%d+)%%$", 10 },
      { "1..10", "(%d+)$", 10 },
      { "run-3", "(%d+)", 3 },
      { "delta -5", "%-(%d+)", 5 },
      { "It took 12.", "took ([%d.]+)", 12 },
      { "It took 12.5. Then 3.", "took (%d+%.%d+)", 12.5 },
      { "We saw 12, 13 and 14", "saw (%d+)", 12 },
      { "Loading...5", "(%d+)", 5 },
      { "1920x1080", "x(%d+)", 1080 },
      { "0:01.50elapsed", "([%d.]+)elapsed", 1.5 },
      { "real 0m1.5s", "([%d.]+)s", 1.5 },
      { "real 1m30.5s", "%dm([%d.]+)s", 30.5 },
      { "rate 1.2k", "([%d.]+)k", 1.2 },
      { "size 5MB", "size (%d+)", 5 },
      { "5errors", "%d+", 5 },
      { "mask 0x1F.", "mask (%w+)", 31 },
      { "mask 0xffffffffffffffff", "mask (%S+)", 2.0 ^ 64 },
      { "rate:   7 \t", "rate:(.*)$", 7 },
      { "[(] 7 'a'", "[]([]+ (%d) (['\"])a%2", 7 },
      { "f(x) 7", "%b() (%d)", 7 },
    } do
      assert.equal(case[3], extract(case[1] .. "\n", case[2]), case[1] .. " with " .. case[2])
    end
  end)

  it("takes no border between chunks for the end of a line or of a number", function()
    for shift = -8, 8 do
      for _, border in ipairs { CHUNK, CHUNK - 4096, CHUNK - 4096 - 256, CHUNK - 4096 - 384 } do
        local pad = (" "):rep(border + shift)
        local output = pad .. "123456 x" .. pad .. "\n7\n"
        assert.equal(7, extract(output, "^(%d+)"))
        assert.equal(7, extract(output, "(%d+)$"))
        assert.equal(123456, extract(output, "(%d+) x"))
      end
    end
  end)

  it("gives the right value or a warning, however a number is written", function()
    local generator = random.new(13)
    local function any(list) return list[generator:integer(#list)] end
    local function digits(count)
      return (("0"):rep(count):gsub(".", function() return generator:integer(10) - 1 end))
    end
    local function grouped(whole, mark)
      local groups = {}
      local size = mark == "," and any { 3, 3, 2 } or 3
      while #whole > (groups[1] and size or 3) do
        local cut = #whole - (groups[1] and size or 3)
        table.insert(groups, 1, whole:sub(cut + 1))
        whole = whole:sub(1, cut)
      end
      return table.concat({ whole, table.unpack(groups) }, mark)
    end
    -- Returns a text, its value, and whether Lua would read it as that.
    local function number()
      local sign = any { "", "", "", "-", "+", "−" }
      local factor = (sign == "" or sign == "+") and 1 or -1
      local whole = any { "0", generator:integer(9) .. digits(generator:integer(9) - 1) }
      if generator:integer(10) == 1 then
        return sign .. any({ "0x%x", "0X%X" }):format(whole), factor * whole, sign ~= "−"
      end
      local fraction = digits(any { 0, 0, 1, 2, 3, 6 })
      local mark = any { "", "", "", ",", ".", " ", "'", "’", "_", "\u{A0}", "\u{202F}", "\160" }
      -- Nothing tells the 1.234 of a German from that of others.
      if mark == "." and fraction == "" and #whole <= 6 then mark = "" end
      local point = mark == "." and "," or mark == "," and "." or any { ".", ".", "," }
      local power = mark == "" and any { "", "", "e3", "E+05", "e-2", "D+02", "k" } or ""
      local text = sign .. grouped(whole, mark) .. (fraction ~= "" and point or "") .. fraction
      local exponent = power == "k" and "e3" or power:gsub("D", "e")
      local value = factor * tonumber(whole .. "." .. fraction .. exponent)
      return text .. power, value, tonumber(text .. power) ~= nil
    end
    -- stylua: ignore
    local CAPTURES = {
      "(%d+)", "([%d.]+)", "([%d.,]+)", "(%-?[%d.]+)", "(%d+%.?%d*)", "(%d+%.%d+)", "([%d.eE+-]+)",
      "(%x+)", "(%w+)", "(%S+)",
    }
    local found = 0
    for _ = 1, 2500 do
      local text, value, is_plain = number()
      local label, unit = any { "rate: ", "rate=", "rate\t", "rate (" }, any { " ops/s", "us", "%" }
      local label_pattern, unit_pattern = label:gsub("%p", "%%%0"), unit:gsub("%p", "%%%0")
      local capture = any(CAPTURES)
      local exact = label_pattern .. "(%S+)" .. unit_pattern
      local pattern = any {
        exact,
        label_pattern .. capture,
        "^" .. label_pattern .. capture,
        capture .. unit_pattern,
        capture .. unit_pattern .. "$",
        "rate.-" .. capture .. unit_pattern,
        "rate.*" .. capture .. unit_pattern,
        "rate%D*" .. capture,
      }
      if text:find "k$" and unit == "us" then unit = " us" end -- else "kus" would be the unit
      local line = label .. text .. unit .. any { "\n", "\r\n", "" }
      local pad = generator:integer(20) == 1 and CHUNK - generator:integer(#line + 1) or 0
      local got = extract(("\n"):rep(pad) .. line, pattern)
      if got or pattern == exact and is_plain then
        assert.equal(value, got, ("%q with %q"):format(line, pattern))
        found = found + 1
      end
    end
    assert.is_true(found > 300)
  end)
end)
