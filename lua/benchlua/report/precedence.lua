-- Which of a summary's points and answers are shown first, on the screen and on the page alike.

local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local precedence = {}

---@param result benchlua.Point
---@return boolean
function precedence.was_tried(result)
  return result.n + result.failed > 0 or (result.spoiled or result.bound) ~= nil
end

---@param result benchlua.Point
---@return boolean # whether some of its runs went wrong, or it breaks a limit
function precedence.is_troubled(result)
  return result.failed > 0
    or result.within_limits == false
    or (result.spoiled or result.suspect) ~= nil
end

---The order of a table's rows: what was never tried comes last.
---@param points benchlua.Point[]
---@return benchlua.Point[]
function precedence.tried_first(points)
  local untried = tables.filter(points, function(it) return not precedence.was_tried(it) end)
  return tables.append(tables.filter(points, precedence.was_tried), untried)
end

---The answer to explain for all conditions: one that names a line to change, or at least a cause.
---@param summary benchlua.Summary
---@return integer index
function precedence.telling(summary)
  local function rank(index)
    local why = summary.choice[index].why
    if not why then return summary.choice[index].point and 4 or 5 end
    return (why.cause == "none" or why.cause == "unknown") and 3 or why.place and 1 or 2
  end
  return assert(tables.least(tables.map(summary.choice, function(_, index) return index end), rank))
end

---The conditions' bottlenecks are named only if they differ.
---@param summary benchlua.Summary
---@return boolean
function precedence.bottlenecks_differ(summary)
  local function kind_of(winner) return words.bottleneck(winner, summary) or "unknown" end
  return tables.groups(summary.choice, kind_of)[2] ~= nil
end

return precedence
