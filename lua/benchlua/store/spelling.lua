-- Checks that a folder's files spell their names alike. A tool that converts one of them to another
-- Unicode form or encoding leaves names that look the same, and runs that belong to no point.

local fault = require "benchlua.base.fault"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local spelling = {}

local UNKNOWN = "%s is damaged: experiment.json has no %s %s. If that looks wrong, one of the two "
  .. "files was converted to another Unicode form (NFC or NFD) or encoding: convert it back"

---@param plan benchlua.StoredPlan
---@return fun(run: {params: benchlua.Params, metrics: table?}, where: string) # raises at a fault
function spelling.checker(plan)
  local listed, is_axis, is_metric = {}, {}, tables.set(plan.metrics or {})
  for _, axis in ipairs(plan.axes) do
    is_axis[axis.name] = true
    listed[axis.name] = not axis.search and tables.set(tables.map(axis.values, point.text)) or nil
  end
  return function(run, where)
    for name, value in pairs(run.params) do
      if not is_axis[name] or listed[name] and not listed[name][point.text(value)] then
        fault.raise(UNKNOWN, where, name, fault.show(value))
      end
    end
    for name in pairs(run.metrics or {}) do
      -- Only names beyond ASCII can be respelled. A name with a dot is a collector's metric, which
      -- the plan does not list.
      if name:find "^[^.]*[\128-\255][^.]*$" and not is_metric[name] then
        fault.raise(UNKNOWN, where, "metric", fault.show(name))
      end
    end
  end
end

return spelling
