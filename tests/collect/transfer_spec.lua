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

describe("copying to another state #asan", function()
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

  it("sends by name a module that was loaded after an earlier copy", function()
    local late = { action = function() end }
    assert.is_false(rawequal(late.action, copy({ late.action })[1]))
    package.loaded.late_module = late
    local copied = copy { late, late.action }
    package.loaded.late_module = nil
    assert.is_true(rawequal(late, copied[1]))
    assert.is_true(rawequal(late.action, copied[2]))
  end)

  it("copies a function that was put into a module after an earlier copy", function()
    local module = {}
    package.loaded.growing_module = module
    copy { module }
    module.added = function() return 42 end
    local bytes = transfer.pack({ module.added }, "c")
    package.loaded.growing_module = nil
    assert.equal(42, transfer.unpack(bytes)[1]())
  end)

  it("finds the globals when _ENV is not the first upvalue", function()
    local copied = copy(load "local first = 2; return function() return first, type(math.pi) end"())
    assert.same({ 2, "number" }, { copied() })
  end)

  describe("with a script's globals", function()
    local LONG = ("long"):rep(20)
    local CONSTANTS = "local t = {}; " .. ("t[1] = '@'; "):rep(300):gsub("()@", "%1")

    -- What the code returns in a state that has only the globals that were copied.
    local function result(source)
      local file <close> = io.tmpfile()
      local globals = { log = file, files = { file }, answer = 42, [LONG] = 43 }
      local function set(present)
        for name, value in pairs(globals) do
          rawset(_G, name, present and value or nil)
        end
      end
      set(true)
      local packed, bytes = pcall(transfer.pack, assert(load(source)), "c")
      set(false)
      local value = packed and transfer.unpack(bytes)() or bytes
      set(false)
      return value
    end

    it("leaves behind those that the code only spells", function()
      for _, source in ipairs {
        "return math.log(1) + 42",
        "local t = { log = 42, files = 1.5 }; return t.log",
        "local t = { log = function() return 42 end }; return t:log()",
        "return #'log' + #'_G' + 37",
        "local log = 42; return (function() return log end)()",
        "local function f(_ENV) return function() return log end end; return f { log = 42 }()",
        "log = 1; return 42",
        CONSTANTS .. "return math.log(1) + 42",
      } do
        assert.equal(42, result(source), source)
      end
    end)

    it("brings those that it reads, in whatever way", function()
      for _, source in ipairs {
        "return answer",
        "return (function() return (function() return answer end)() end)()",
        "return _G.answer",
        "return _G['ans' .. ('wer'):lower()]",
        "local name = 'answer'; return _ENV[name]",
        "local all = _G; local pi = all.math.pi; return rawget(all, 'answer')",
        "return " .. LONG .. " - 1",
        CONSTANTS .. "return answer",
      } do
        assert.equal(42, result(source), source)
      end
    end)

    it("refuses one that it reads and that cannot travel", function()
      for _, source in ipairs { "log:write ''", "return _G.log", CONSTANTS .. "return log" } do
        assert.matches("the global log is an open file", result(source))
      end
    end)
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
