local json = require "benchlua.base.json"
local made_up = require "tests.support.made_up_spaces"
local point = require "benchlua.model.point"
local search = require "benchlua.strategy.tune.search"
local spaces = require "tests.support.spaces"
local tables = require "benchlua.base.tables"

local KNOBS = {
  { name = "block", values = { 64, 16, 32, 128, 256 } },
  { name = "mode", values = { "a", "b", "c" } },
  { name = "fast", values = { false, true } },
}

local function new(options)
  return search.new(tables.merge({ knobs = KNOBS, seed = 1 }, options or {}))
end

local function all_with(result_of)
  return tables.map(
    point.combinations(KNOBS),
    function(params) return tables.merge(result_of(params), { params = params }) end
  )
end

local function count_different(tried)
  return #tables.keys(tables.set(tables.map(tried, function(it) return point.key(it.params) end)))
end

local function share(tried, matches) return #tables.filter(tried, matches) / #tried end

describe("the search for settings", function()
  it("proposes each kept combination once #asan", function()
    local baseline = { block = 16, mode = "a", fast = false }
    local space = { knobs = KNOBS, baseline = function() return baseline end }
    function space.keeps(it) return it.mode ~= "c" or nil end
    function space.try(it)
      return { failed = it.block == 256, cost = 1000 / it.block, excess = it.block / 100 - 1 }
    end
    local s, tried = spaces.tune(space, { seed = 1, trials = 30, batch = 3 })
    assert.same({ 20, 20 }, { #tried, count_different(tried) })
    assert.equal(1, share(tried, function(it) return space.keeps(it.params) end))
    assert.same({ 12, 64 }, { #s:ranked(tried), s:ranked(tried)[1].params.block })
  end)

  it("gives the same answers to a new search, also after a trip through JSON", function()
    local knobs =
      tables.append({ { name = "ratio", values = { 0.1 + 0.2, 1 / 3, 2.0, "auto" } } }, KNOBS)
    local function try(it) return { cost = it.block + #it.mode + (tonumber(it.ratio) and 0 or 9) } end
    local used, tried = spaces.tune({ knobs = knobs, try = try }, { seed = 1, trials = 12 })
    local stored = json.decode(json.encode(tried))
    used:ranked(tables.first(tried, 9))
    assert.same(used:propose(tried, 3), new({ knobs = knobs }):propose(stored, 3))
    assert.same({ tried[12].params }, new({ knobs = knobs }):propose(tables.first(stored, 11), 1))
    assert.are_not.same(used:propose({}, 5), new({ knobs = knobs, seed = 2 }):propose({}, 5))
  end)

  it("follows a keeps that changes", function()
    local refused = "a"
    local s = new { keeps = function(it) return it.mode ~= refused end }
    for _, mode in ipairs { "a", "b" } do
      refused = mode
      local proposed = s:propose({}, 30)
      assert.same(
        { 20, 0 },
        { #proposed, share(proposed, function(it) return it.mode == mode end) }
      )
    end
  end)

  it("finds the one combination that is kept, and says when there is none", function()
    local knobs = tables.first(made_up.wide().knobs, 4)
    local only = { knob1 = 7, knob2 = 12, knob3 = "b", knob4 = 1 }
    local function keeps(it)
      return not tables.find(knobs, function(knob) return it[knob.name] ~= only[knob.name] end)
    end
    assert.same({ only }, new({ knobs = knobs, keeps = keeps }):propose({}, 2))
    assert.same({}, new({ keeps = function() return false end }):propose({}, 1))
  end)

  it("finds what is kept near the baseline, where no draw would", function()
    local knobs = made_up.wide().knobs
    local baseline = new({ knobs = knobs }):propose({}, 1)[1]
    local function keeps(it)
      return share(knobs, function(knob) return it[knob.name] ~= baseline[knob.name] end) <= 0.1
    end
    local tried = { { params = baseline, cost = 1 } }
    assert.equal(3, #new({ knobs = knobs, keeps = keeps }):propose(tried, 3))
  end)

  it("names a value that its knob does not have", function()
    local tried = { { params = { block = 48, mode = "a", fast = true }, cost = 1 } }
    assert.error_matches(function() new():propose(tried, 1) end, "block has no value 48")
  end)

  it("goes on whatever the readings are", function()
    for _, try in ipairs {
      function() return { failed = true } end,
      function() return {} end,
      function() return { cost = 0, excess = 0 } end,
      function() return { cost = 3, excess = math.huge } end,
      function(it) return { cost = it.block - 64 } end,
      function(it) return { failed = it.fast, cost = -10.0 ^ (it.block / 2) } end,
    } do
      local _, tried = spaces.tune(
        { knobs = KNOBS, try = try },
        { seed = 1, trials = 40, batch = 5 }
      )
      assert.equal(30, count_different(tried))
    end
  end)

  it("ranks the true best first more often than the lowest reading is that", function()
    local space = { knobs = KNOBS }
    function space.try(it) return { cost = it.block ^ 0.1 * (it.fast and 1 or 1.05) } end
    local function is_best(entry) return entry.params.block == 16 and entry.params.fast and 1 or 0 end
    local by_model, by_reading = 0, 0
    for seed = 1, 40 do
      local s, tried = spaces.tune(space, { seed = seed, trials = 30, batch = 30, noise = 0.05 })
      by_model = by_model + is_best(s:ranked(tried)[1])
      table.sort(tried, function(a, b) return a.cost < b.cost end)
      by_reading = by_reading + is_best(tried[1])
    end
    assert.is_true(by_model >= by_reading + 4)
  end)

  it("estimates where an untried cost of either sign lies among the others", function()
    for _, sign in ipairs { 1, -1 } do
      local tried = all_with(
        function(it) return { cost = sign * it.block * (it.fast and 1 or 2) } end
      )
      local left_out = table.remove(tried, 3)
      local estimate = new():estimator(tried)
      for _, other in ipairs(tried) do
        if other.cost ~= left_out.cost then
          local is_lower = estimate(other.params) < estimate(left_out.params)
          assert.equal(other.cost < left_out.cost, is_lower)
        end
      end
    end
  end)

  it("keeps the best in mind among more trials than it models", function()
    local space = made_up.wide()
    local knobs = tables.first(space.knobs, 3)
    local tried = tables.map(
      point.combinations(knobs),
      function(it, index)
        return { params = it, cost = it.knob1 + it.knob2 + it.knob3:byte(), failed = index > 400 }
      end
    )
    table.remove(tried, 2)
    local s = new { knobs = knobs }
    assert.equal(tried[1], s:ranked(tried)[1])
    assert.same({ { knob1 = 2, knob2 = 1, knob3 = "a" } }, s:propose(tried, 2))
  end)

  it("learns to stay where trials neither fail nor break the limit", function()
    for _, spoiled in ipairs { { failed = true }, { cost = 0.5, excess = 1 } } do
      local space = { knobs = tables.first(made_up.wide().knobs, 4) }
      function space.try(it)
        if it.knob3 ~= "a" then return spoiled end
        return { cost = it.knob1 + 12 / it.knob2, excess = -0.5 }
      end
      local s, tried = spaces.tune(space, { seed = 1, trials = 32 })
      local later = table.move(tried, 13, 32, 1, {})
      assert.is_true(share(later, function(it) return it.params.knob3 == "a" end) >= 0.7)
      assert.equal(2, s:ranked(tried)[1].cost)
    end
  end)
end)
