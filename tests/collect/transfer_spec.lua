local bench = require "benchlua"
local transfer = require "benchlua.base.transfer"

local function copy(value) return transfer.unpack(transfer.pack(value, "c")) end

-- Whether two graphs have the same shape and values, and share no table.
local function assert_mirrors(original, copied, pairs_seen)
  if type(original) == "function" then return assert_mirrors(original(), copied(), pairs_seen) end
  if type(original) ~= "table" then
    assert.equal(math.type(original), math.type(copied))
    return assert.equal(original, copied)
  end
  if pairs_seen[original] then return assert.is_true(rawequal(pairs_seen[original], copied)) end
  assert.is_false(rawequal(original, copied))
  pairs_seen[original] = copied
  for key, value in pairs(original) do
    assert_mirrors(value, copied[key], pairs_seen)
  end
  for key in pairs(copied) do
    assert.is_not_nil(original[key])
  end
  assert_mirrors(getmetatable(original), getmetatable(copied), pairs_seen)
end

describe("copying to another state", function()
  it("mirrors random graphs of tables, closures, metatables and cycles", function()
    math.randomseed(6)
    for _ = 1, 200 do
      local nodes = {}
      for index = 1, math.random(8) do
        nodes[index] = {}
      end
      local function node() return nodes[math.random(#nodes)] end
      local function anything()
        local held = node()
        local choices = {
          false,
          true,
          math.random(0),
          math.random(),
          2.0,
          "\0\255",
          "",
          held,
          function() return held end,
        }
        return choices[math.random(#choices)]
      end
      for _, each in ipairs(nodes) do
        for _ = 1, math.random(0, 5) do
          each[({ 1, 2, 2.5, "a", "b", true, false })[math.random(7)]] = anything()
        end
        if math.random(3) == 1 then setmetatable(each, node()) end
      end
      assert_mirrors(nodes, copy(nodes), {})
    end
  end)

  it("keeps shared upvalues shared, and apart from the original's", function()
    local count = 5
    local function recurse(n) return n == 0 and count or recurse(n - 1) end
    local copied = copy { add = function() count = count + 1 end, get = recurse }
    copied.add()
    assert.same({ 6, 5 }, { copied.get(3), count })
  end)

  it("finds the globals when _ENV is not the first upvalue", function()
    local copied = copy(load "local first = 2; return function() return first, type(math.pi) end"())
    assert.same({ 2, "number" }, { copied() })
  end)

  it("takes modules and their functions by name", function()
    local copied = copy { bench, bench.read, string.format, io.stderr }
    assert.is_true(
      copied[1] == bench
        and copied[2] == bench.read
        and copied[3] == string.format
        and copied[4] == io.stderr
    )
  end)

  it("refuses by name what cannot travel", function()
    local log <close> = io.tmpfile()
    assert.error_matches(function()
      copy { poll = function() return log end }
    end, "c.poll's upvalue log is an open file")
    assert.error_matches(
      function() copy { job = coroutine.create(print) } end,
      "c.job is a coroutine"
    )
  end)

  it("refuses nesting and size past the limits", function()
    local deep, wide = {}, {}
    for index = 1, 101 do
      deep, wide[index] = { deep }, wide[1] or ("x"):rep(1 << 20)
    end
    assert.error_matches(function() copy(deep) end, "nested deeper than 100")
    assert.error_matches(function() copy(wide) end, "more than 64 MiB")
  end)
end)
