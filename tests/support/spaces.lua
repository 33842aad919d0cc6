-- Spaces of settings whose best is known, and a tuning of them by the real search.
-- A space has `knobs`, the `best` cost, any `keeps` and `baseline(seed)`, and `try(params)`, which
-- gives the true `cost`, `failed` and `excess`.

local csv = require "benchlua.base.csv"
local random = require "benchlua.base.random"
local search = require "benchlua.strategy.tune.search"
local tables = require "benchlua.base.tables"

local spaces = {}

-- The search draws from its seed's streams from 0 up.
local BASELINE_STREAM, NOISE_STREAM = -1, -2

local function rows_of(path)
  local file <close> = assert(io.open(path))
  local next_record = csv.records(function() return file:read(65536) end)
  local header, rows, texts, numbers = {}, {}, {}, {}
  next_record(header, {})
  while next_record(texts, numbers, #header) do
    rows[#rows + 1] = tables.map(header, function(_, at) return numbers[at] or texts[at] end)
  end
  return header, rows
end

-- A file has a column for each knob, and last the objective. A missing row is not kept.
function spaces.measured(path)
  local names, rows = rows_of(path)
  local sign = table.remove(names) == "throughput" and -1 or 1
  local space, tree = { costs = {}, best = math.huge }, {}
  space.knobs = tables.map(names, function(name, at)
    local values = tables.set(tables.map(rows, function(row) return row[at] end))
    return { name = name, values = tables.keys(values) }
  end)
  for number, row in ipairs(rows) do
    local node = tree
    for at = 1, #names - 1 do
      node[row[at]] = node[row[at]] or {}
      node = node[row[at]]
    end
    space.costs[number] = sign * row[#row]
    node[row[#names]] = space.costs[number]
    space.best = math.min(space.best, space.costs[number])
  end

  local function cost(params)
    local node = tree
    for at = 1, #names do
      node = node and node[params[names[at]]]
    end
    return node
  end
  function space.keeps(params) return cost(params) ~= nil end
  function space.try(params) return { cost = cost(params) } end
  function space.first_row(seed) return random.new(seed, BASELINE_STREAM):integer(#rows) end
  function space.baseline(seed)
    local params, row = {}, rows[space.first_row(seed)]
    for at, name in ipairs(names) do
      params[name] = row[at]
    end
    return params
  end
  return space
end

-- How much worse than the best a cost is, in percent. A negative cost is a rate.
function spaces.regret(space, cost)
  return 100 * (cost > 0 and cost / space.best - 1 or space.best / cost - 1)
end

-- Gives the search, and what it tried. `noise` is the deviation of a reading's logarithm.
function spaces.tune(space, options)
  local s = search.new {
    knobs = space.knobs,
    keeps = space.keeps,
    seed = options.seed,
  }
  local tried, chance = {}, random.new(options.seed, NOISE_STREAM)
  repeat
    local batch = space.baseline and not tried[1] and { space.baseline(options.seed) }
      or s:propose(tried, math.min(options.batch or 1, options.trials - #tried))
    for _, params in ipairs(batch) do
      local entry = tables.merge(space.try(params), { params = params })
      local normal = math.sqrt(-2 * math.log(1 - chance:uniform()))
        * math.cos(2 * math.pi * chance:uniform())
      entry.cost = entry.cost and entry.cost * math.exp((options.noise or 0) * normal)
      table.insert(tried, entry)
    end
  until #tried == options.trials or not batch[1]
  return s, tried
end

return spaces
