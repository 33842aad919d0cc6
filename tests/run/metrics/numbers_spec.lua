local printed = require "tests.support.printed"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"

local CHUNK = 1 << 16

describe("a metric's pattern", function()
  local box
  before_each(function() box = sandbox.new() end)

  -- Returns the value, or nil and the warning.
  local function extract(output, pattern)
    local run = printed.reader(box, { pattern = pattern, pick = "first" })(output)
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
      { "residual 2.5000-105", "residual ([%d.]+)" },
      { "residual -0.25+106", "(%d+)$" },
      { "residual 2.5000-105 a", "(%-?%d+) a" },
      { "residual 1.2d4", "residual ([%d.]+)" },
      { "residual 1.2Q+04", "residual ([%d.]+)" },
      { "thread 4:25 ops", "(%d+) ops" },
      { "99:12.5 ms", "([%d.]+) ms" },
      { "took 1:30", "took (%d+)" },
      { "took 0:01:30", "took %d+:(%d+)" },
      { "took 1:02,35", "took ([%d:]+)" },
      { "took -0:01:30", "([%d:]+)$" },
      { "took 1 min 30 s", "(%d+) s" },
      { "took=-0:01:30", "took=(%S+)" },
      { "took 00:12<00:15", "took (%S+)" },
      { "took 1m30", "took (%d+)" },
      { "took 1:2.5", "took ([%d.]+)" },
      { "took 0:1:30", "(%d+)$" },
      { "took 1:02:03:04", "took (%d+)" },
      { "residual 1.2E 04", "residual ([%d.]+)" },
      { "residual 1.2e−05", "residual ([%d.]+)" },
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
      { "1 \27[32m7", "\27%[32m(%d)", 7 },
      { "rate 7 \t", "(%d)$", 7 },
      { "f(x) 7", "%b() (%d)", 7 },
    } do
      assert.equal(case[3], extract(case[1] .. "\n", case[2]), case[1] .. " with " .. case[2])
    end
  end)

  it("reads exponents, clock times and factors as whole numbers", function()
    for _, case in ipairs {
      { "x 2.5000-105", "x (%S+)", 2.5e-105 },
      { "x -0.2500+106", "x (%S+)", -2.5e105 },
      { "x .25-104", "x (%S+)", 2.5e-105 },
      { "x 1.2D+04", "x (%S+)", 12000 },
      { "x 1.2d4", "x (%S+)", 12000 },
      { "x 1.D-2", "x (%S+)", 0.01 },
      { "x 1.5Q+03", "x (%S+)", 1500 },
      { "x 1:02.35", "x (%S+)", 62.35 },
      { "x 1:02.35", "x ([%d.]+)", 62.35 },
      { "x 1:02.35", "x (%d+)", 62.35 },
      { "1:01.50elapsed", "([%d.]+)elapsed", 61.5 },
      { "x 0:01:30", "x (%d+)", 90 },
      { "0:01:30 x", "([%d.]+) x", 90 },
      { "x=100:00:02.5,", "x=(%S+)", 360002.5 },
      { "x 1:30", "x (%S+)", 90 },
      { "x 1:30 h", "x (%S+)", 5400 },
      { "x 2-01:00:05", "x (%S+)", 176405 },
      { "x 1 day, 2:03:04.5", "x (%d+)", 93784.5 },
      { "x 1d 02:03:04", "x (%d+)", 93784 },
      { "x 1h23:45", "x (%S+)", 5025 },
      { "real 1m30.5s", "([%d.]+)s", 90.5 },
      { "real 1m30.5s", "real (%S+)", 90.5 },
      { "real 1m30.5s", "(%d+)m", 1 },
      { "x PT1M30.5S", "([%d.]+)S", 90.5 },
      { "x 1h 2m", "x (%d+)", 3720 },
      { "x 1s 200ms", "x (%d+)", 1.2 },
      { "x 2 minutes and 3 seconds", "x (.+)$", 123 },
      { "x 0 min 30 s", "(%d+) s", 30 },
      { "x 1 min 30 s", "(%d+) min", 1 },
      { "x 1.20s 310.00ms", "x ([%d.]+)", 1.2 },
      { "x 5ms 310us", "x (%d+)", 5 },
      { "p99:12.5 ms", "([%d.]+) ms", 12.5 },
      { "0:01:30", ":(%d+):", 1 },
      { "rate 1.2k", "rate ([%d.]+)", 1200 },
      { "rate 1.2M ops/s", "rate (%S+)", 1200000 },
      { "x 1.90ms", "x (%S+)", 1.9 },
      { "x 12%, y", "x (%S+)", 12 },
    } do
      assert.equal(case[3], extract(case[1] .. "\n", case[2]), case[1] .. " with " .. case[2])
    end
  end)

  it("names what is no number", function()
    for _, word in ipairs { "12ab", "nan", "-nan", "Infinity", "N/A", "*****", "1.2.3", "5-10", "ok" } do
      sandbox.has(select(2, extract("x " .. word .. "\n", "x (%S+)")), "not a number")
    end
    sandbox.has(select(2, extract("x 1e999\n", "x (%S+)")), "not finite")
    sandbox.has(select(2, extract("\255\254x\0 \0005\0", "(%d+)")), "UTF-16")
    sandbox.has(select(2, extract("rate 5\rdone  \n", "rate (%d+)")), "overwrite")
  end)

  it("takes no border between chunks for the end of a line or of a number", function()
    for shift = -8, 8 do
      for _, border in ipairs { CHUNK, 2 * CHUNK, 2 * CHUNK - 128, 2 * CHUNK - 4096 - 128 } do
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
