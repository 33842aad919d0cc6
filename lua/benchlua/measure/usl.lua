-- Fits Neil Gunther's Universal Scalability Law, X(N) = λN / (1 + σ(N-1) + κN(N-1)), by least
-- squares. It only describes a curve: the recommendation is always a measured count.
--
-- The law can also be written N / (a + bN + cN(N-1)), and then 0 <= σ <= 1 and κ >= 0 mean that a,
-- b and c are not negative. So each subset of these terms is fitted without bounds, and the best
-- fit with no negative term is taken.

local tables = require "benchlua.base.tables"

local usl = {}

---The law has three parameters, and a fourth count tells how well it fits.
local FEWEST_COUNTS = 4

---A fit is good if it explains this share of the variance, and its standard error is under LOOSE as
---a share of the mean. A flat curve has no variance to explain, so an error under TIGHT is enough.
local EXPLAINED, LOOSE, TIGHT = 0.95, 0.1, 0.02

---Noise alone bends half of all curves downwards. So a coherence cost is taken as real only if
---noise would explain it with a chance under DOUBT. Few counts say little about the noise, so
---LESS_DOUBT is enough for a bend of more than CLEAR_BEND, as a share of the throughput.
local DOUBT, LESS_DOUBT, CLEAR_BEND = 0.005, 0.05, 0.08

---A fit takes at most so many steps, and halves a step that overshoots at most so often.
local MOST_STEPS, MOST_HALVINGS = 100, 10

local TERMS = {
  a = function() return 1 end,
  b = function(n) return n end,
  c = function(n) return n * (n - 1) end,
}

---The simplest subsets come first, so that a further term is taken only if it fits better.
local WITHOUT_PEAK = { { "a" }, { "b" }, { "a", "b" } }
local ALL_SUBSETS = tables.chain(WITHOUT_PEAK, { { "a", "c" }, { "b", "c" }, { "a", "b", "c" } })

local function predict(law, n) return n / (law.a + law.b * n + law.c * n * (n - 1)) end

local function squared_error(law, data)
  return tables.sum(data, function(it) return it.weight * (it.x - predict(law, it.n)) ^ 2 end)
end

---Gauss-Jordan on rows that end with their right-hand side. Normal equations need no pivoting.
local function solve(rows)
  for pivot, pivot_row in ipairs(rows) do
    for _, row in ipairs(rows) do
      local factor = row == pivot_row and 0 or row[pivot] / pivot_row[pivot]
      for column = pivot, #row do
        row[column] = row[column] - factor * pivot_row[column]
      end
    end
  end
  return tables.map(rows, function(row, index) return row[#row] / row[index] end)
end

---One Gauss-Newton step, which takes the law to be linear near the throughput that `around` gives.
local function linear_fit(names, data, around)
  local rows = tables.map(names, function() return {} end)
  for _, datum in ipairs(data) do
    local x = around and predict(around, datum.n) or datum.x
    local cells = tables.map(
      names,
      function(name) return TERMS[name](datum.n) * x * x / datum.n end
    )
    cells[#cells + 1] = 2 * x - datum.x
    for index, row in ipairs(rows) do
      for column, cell in ipairs(cells) do
        row[column] = (row[column] or 0) + datum.weight * cells[index] * cell
      end
    end
  end
  local law = { a = 0, b = 0, c = 0 }
  for index, value in ipairs(solve(rows)) do
    law[names[index]] = value
  end
  return law
end

local function free_fit(names, data)
  local law = linear_fit(names, data)
  local misfit = squared_error(law, data)
  for _ = 1, MOST_STEPS do
    local step = linear_fit(names, data, law)
    for _ = 1, MOST_HALVINGS do
      if squared_error(step, data) < misfit then break end
      step = { a = (law.a + step.a) / 2, b = (law.b + step.b) / 2, c = (law.c + step.c) / 2 }
    end
    local improved = squared_error(step, data) < misfit * (1 - 1e-13)
    if not improved then break end
    law, misfit = step, squared_error(step, data)
  end
  return law, misfit
end

local function bounded_fit(subsets, data)
  local best, least = nil, math.huge
  for _, names in ipairs(subsets) do
    local law, misfit = free_fit(names, data)
    local allowed = law.a >= 0 and law.b >= 0 and law.c >= 0
    if allowed and misfit < least * (1 - 1e-9) - 1e-18 then
      best, least = law, misfit
    end
  end
  return best, least
end

---The chance that Student's t exceeds `t`, by the finite series for whole degrees of freedom.
local function t_tail(t, freedom)
  local angle, is_odd = math.atan(t, math.sqrt(freedom)), freedom % 2 == 1
  local sum, term = 0, is_odd and math.cos(angle) or 1
  for power = freedom % 2, freedom - 2, 2 do
    sum, term = sum + term, term * math.cos(angle) ^ 2 * (power + 1) / (power + 2)
  end
  local within = math.sin(angle) * sum
  return (1 - (is_odd and (angle + within) * 2 / math.pi or within)) / 2
end

---Whether the law with a coherence cost fits better than chance allows. Noise grows with the
---throughput, so this test weighs relative errors.
local function bends(data)
  local relative = tables.map(
    data,
    function(datum) return tables.merge(datum, { weight = datum.x ^ -2 }) end
  )
  local _, without = bounded_fit(WITHOUT_PEAK, relative)
  local _, with = bounded_fit(ALL_SUBSETS, relative)
  local bend, freedom = math.sqrt(without - with), #data - 3
  local chance = t_tail(bend / math.sqrt(with / freedom), freedom)
  return chance < (bend > CLEAR_BEND and LESS_DOUBT or DOUBT)
end

local function fits_well(misfit, data)
  local sum, squares = 0, 0
  for _, datum in ipairs(data) do
    sum, squares = sum + datum.x, squares + datum.x ^ 2
  end
  local mean = sum / #data
  local scatter = math.sqrt(misfit / (#data - 3)) / mean
  return scatter <= TIGHT or scatter <= LOOSE and misfit <= (1 - EXPLAINED) * (squares - sum * mean)
end

---@param counts number[] distinct, in ascending order
---@param throughputs number[]
---@return benchlua.Usl? # without its words; nil for too few counts, or when the law fits badly
function usl.fit(counts, throughputs)
  if #counts < FEWEST_COUNTS then return nil end
  local unit, data = throughputs[1], {}
  for index, count in ipairs(counts) do
    if count < 1 or throughputs[index] <= 0 then return nil end
    data[index] = { n = count + 0.0, x = throughputs[index] / unit, weight = 1 }
  end
  local best, least = bounded_fit(bends(data) and ALL_SUBSETS or WITHOUT_PEAK, data)
  if not best or not fits_well(least, data) then return nil end
  local alone = best.a + best.b
  return {
    sigma = best.b / alone,
    kappa = best.c / alone,
    lambda = unit / alone,
    counts = { counts[1], counts[#counts] },
    peak = best.c > 0 and math.max(1, math.sqrt(best.a / best.c)) or nil,
  }
end

return usl
