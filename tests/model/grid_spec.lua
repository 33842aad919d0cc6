local grid = require "benchlua.model.grid"
local tables = require "benchlua.base.tables"

local function plan(fields)
  local axes = {
    { name = "ranks", values = { 1, 2, 4 } },
    { name = "threads", values = { 1, 2 } },
    { name = "size", values = { "small", "large" } },
  }
  local goal = { name = "wall", direction = "minimize" }
  local usual = { axes = axes, scale = "ranks", counts = { "ranks", "threads" }, objective = goal }
  return tables.merge(usual, fields or {})
end

---The fastest and the winner as "ranks×threads", of rows {ranks, threads, median}.
local function winners(fields, rows)
  local function candidate(row)
    return { params = { ranks = row[1], threads = row[2] }, median = row[3] }
  end
  local function name(it) return it.params.ranks .. "×" .. it.params.threads end
  return tables.map({ grid.winner(plan(fields), tables.map(rows, candidate)) }, name)
end

describe("the grid", function()
  it("multiplies the count axes, and takes a 0 or -1 for no count", function()
    assert.equal(8, grid.count(plan(), { ranks = 4, threads = 2 }))
    assert.equal(-1, grid.count(plan(), { ranks = -1, threads = -1 }))
    assert.equal(4, grid.count({ scale = "ranks" }, { ranks = 4, threads = 2 }))
    assert.is_nil(grid.count({}, { ranks = 4 }))
  end)

  it("tells conditions from choices", function()
    local params = { ranks = 4, threads = 2, size = "small" }
    assert.same({ size = "small" }, grid.conditions(plan(), params))
    assert.equal("", grid.condition(plan { choose = { "size" } }, params))
  end)

  it("drops points, also those that a search may try, and one drop keeps the other", function()
    local made = plan()
    made.axes[1] = { name = "ranks", values = {}, search = { min = 1, max = 8 } }
    assert.equal(12, #grid.restrict(made, function(p) return p.ranks * p.threads <= 4 end))
    assert.equal(6, #grid.restrict(made, function(p) return p.size == "small" end))
    assert.is_true(grid.keeps(made, { ranks = 3, threads = 1, size = "small" }))
    assert.is_false(grid.keeps(made, { ranks = 3, threads = 2, size = "small" }))
  end)

  it("picks the fewest workers within 5% of the best, and the better among equals", function()
    local rows = { { 4, 2, 2 }, { 4, 1, 2.09 }, { 2, 2, 2.05 }, { 1, 1, 8 }, { 2, 1, 2.2 } }
    assert.same({ "4×2", "2×2" }, winners({}, rows))
  end)

  it("picks the fastest that is efficient enough", function()
    local rows = { { 1, 1, 8 }, { 2, 1, 4.2 }, { 4, 1, 2.5 }, { 4, 2, 2 } }
    assert.same({ "4×2", "4×1" }, winners({ min_efficiency = 0.8 }, rows))
    assert.same({ "4×2", "2×1" }, winners({ min_efficiency = 0.81 }, rows))
  end)

  it("judges weak scaling by the work done in a second", function()
    local times = { { 1, 1, 1 }, { 2, 1, 1.1 }, { 4, 1, 1.6 }, { 4, 2, 3.3 } }
    assert.same({ "4×1", "4×1" }, winners({ weak = true }, times))
    assert.same({ "4×1", "2×1" }, winners({ weak = true, min_efficiency = 0.9 }, times))
    local rate = { name = "rate", direction = "maximize" }
    local rates = { { 1, 1, 10 }, { 2, 1, 19 }, { 4, 1, 18 } }
    assert.same({ "2×1", "2×1" }, winners({ weak = true, objective = rate }, rates))
  end)
end)
