-- A made-up server: more clients give more requests a second, up to what its threads can serve,
-- and from there on only a longer queue.

local folder = require "tests.support.folder"
local tables = require "benchlua.base.tables"

local latency = {}

function latency.measure(params, round)
  local clients, wobble = params.clients, 1 + 0.004 * (round % 5 - 2)
  local rate = 1000 * clients / (1 + clients / (16 * (params.threads or 1)))
  return { wall = 1, metrics = { rps = rate * wobble, p99_ms = 2000 * clients / rate * wobble } }
end

-- With one thread, p99_ms is 2 + clients / 8.
function latency.options(plan, axes)
  local usual = {
    objective = { name = "rps", direction = "maximize" },
    metrics = { "p99_ms", "rps" },
    scale = "clients",
  }
  return {
    axes = axes or { { name = "clients", values = { 1, 4, 16, 64, 256 } } },
    plan = tables.merge(usual, plan),
    measure = latency.measure,
  }
end

function latency.results(plan, axes) return folder.results(latency.options(plan, axes)) end

return latency
