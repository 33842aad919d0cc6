local cpulist = require "benchlua.base.cpulist"
local csv = require "benchlua.base.csv"
local csv_rows = require "tests.support.csv_rows"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local text = require "benchlua.base.text"

local function random_text(pieces)
  local parts = {}
  for index = 1, math.random(0, 8) do
    parts[index] = pieces[math.random(#pieces)]
  end
  return table.concat(parts)
end

describe("CPU lists", function()
  it("read the kernel's spelling and lists of ids", function()
    assert.same({ 0, 1, 2, 3, 8 }, cpulist.parse "8, 0-3,2\n")
    assert.same({ 1, 4 }, cpulist.parse { 4, 1.0 })
    assert.equal("0-3,8,10-11", cpulist.format { 0, 1, 2, 3, 8, 10, 11 })
  end)

  it("refuse what is malformed, ambiguous or huge", function()
    for _, bad in ipairs { "", "1,", "3-1", "a", "-1", "1.5", "0-99999999999999999999", {}, { -1 } } do
      assert.has_error(function() cpulist.parse(bad) end)
    end
    assert.error_matches(function() cpulist.parse(4) end, "could be an id or a count")
    assert.error_matches(function() cpulist.parse "0-999999999" end, "no CPU 999999999")
  end)

  it("survive a round trip, for random sets", function()
    math.randomseed(1)
    for _ = 1, 300 do
      local cpus = { math.random(0, 3) }
      for index = 2, math.random(40) do
        cpus[index] = cpus[index - 1] + math.random(2)
      end
      assert.same(cpus, cpulist.parse(cpulist.format(cpus)))
    end
  end)
end)

describe("CSV", function()
  it("disarms formulas but not negative numbers, and leaves NaN empty", function()
    assert.equal('\'=1+1,-2,\'@x,,"a,""b"\n', csv.row { "=1+1", -2, "@x", 0 / 0, 'a,"b' })
    assert.equal("\\x1b[31m\\xff\n", csv.row { "\27[31m\255" })
  end)

  it("gives back random texts, also after a Windows editor", function()
    math.randomseed(2)
    for _ = 1, 300 do
      local rows, source = {}, ""
      for index = 1, 3 do
        local pieces = { "a", "é", ",", '"', "\n", "'", "=", "-", " ", ";", "\t" }
        rows[index] = { random_text(pieces), random_text(pieces), random_text(pieces) }
        source = source .. csv.row(rows[index])
      end
      for _, saved in ipairs { source, "\239\187\191" .. source:gsub("\n", "\r\n") } do
        local read = {}
        for row in csv_rows(saved) do
          read[#read + 1] = row
        end
        assert.same(rows, read)
      end
    end
  end)
end)

describe("a stream of CSV", function()
  it("gives the numbers that Lua reads, wherever its parts end", function()
    math.randomseed(3)
    local cells = {}
    for index = 1, 2000 do
      local value = (math.random() - 0.5) * 10 ^ math.random(-12, 18)
      local spelled = ({ "%.12g", "%.6f", "%.0f", "%.17g", '"%.3f"' })[index % 5 + 1]:format(value)
      cells[index] = index % 7 == 0 and random_text { "1", ".", "-", "e", "x" }:sub(1, 4) or spelled
    end
    local source, from = table.concat(cells, ",007\r\n") .. ",007", 1
    local next_record = csv.records(function()
      local part = source:sub(from, from + math.random(0, 40))
      from = from + #part
      return part ~= "" and part or nil
    end)
    local texts, numbers = {}, {}
    for _, cell in ipairs(cells) do
      assert.is_true(next_record(texts, numbers, 3, 2))
      local number = tonumber(csv.text(cell))
      assert.same({ number and number + 0.0 or false, false, false }, numbers)
      assert.same({ not number and cell ~= "" and cell, "007", false }, texts)
    end
    assert.is_nil(next_record(texts, numbers, 3, 2))
  end)
end)

describe("JSON", function()
  it("tells empty maps from empty lists, also on a second trip", function()
    local source = json.encode { map = {}, list = json.list {} }
    assert.equal('{"list":[],"map":{}}', source)
    assert.equal(source, json.encode(json.decode(source)))
  end)

  it(
    "keeps a map whose only key is n a map",
    function() assert.equal('{"n":3}', json.encode { n = 3 }) end
  )

  it(
    "lets no NaN, infinity or invalid UTF-8 through",
    function()
      assert.equal(
        '{"c":"\\\\xff","d":false}',
        json.encode { a = 0 / 0, b = math.huge, c = "\255", d = false }
      )
    end
  )

  it("keeps integers, and refuses trailing text", function()
    assert.equal("integer", math.type(json.decode('{"a":4}').a))
    assert.is_nil(json.decode '{"a":4}{')
  end)
end)

describe("text", function()
  it("lists items as a sentence does, whatever commas they hold", function()
    assert.equal("a", text.listed { "a" })
    assert.equal("a, b and c, d", text.listed { "a", "b", "c, d" })
    assert.equal("a or b", text.listed({ "a", "b" }, "or"))
  end)

  it("is always made valid and free of control codes", function()
    math.randomseed(3)
    for _ = 1, 500 do
      local line =
        text.line(random_text { "\27", "\255", "\195", "\169", "é", "\194\155", "\n", "\0", "a" })
      assert.truthy(utf8.len(line))
      assert.falsy(line:find "%c" or line:find "\194\155")
    end
  end)

  it("makes file names that stay in their folder", function()
    assert.equal("_._etc_é", text.file_name "../etc/é")
    assert.equal(50, utf8.len(text.file_name(("é"):rep(300))))
  end)
end)

describe("messages", function()
  it("suggest a near name, and no far one", function()
    assert.equal(" (did you mean 'runs'?)", fault.suggest("rnus", { "name", "runs" }))
    assert.equal(" (did you mean 'queue.peak'?)", fault.suggest("peak", { "wall", "queue.peak" }))
    assert.equal("", fault.suggest("banana", { "name", "runs" }))
  end)

  it("show three digits in a fitting unit", function()
    assert.same(
      { "1.00 s", "351 ms", "42.0 µs" },
      { format.time(0.9996), format.time(0.351), format.time(42e-6) }
    )
    assert.same(
      { "1.50 MiB", "3 min 20 s", "1.5%" },
      { format.bytes(3 << 19), format.span(200), format.percent(0.015) }
    )
  end)
end)
