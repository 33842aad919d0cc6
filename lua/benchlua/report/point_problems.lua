-- What failed, was ignored, was interrupted, was cut off or was never tried at each point.

local complaints = require "benchlua.model.complaints"
local format = require "benchlua.base.format"
local point = require "benchlua.model.point"
local problems = require "benchlua.report.summary.problems"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local point_problems = {}

---@class benchlua.Problems
---@field failed integer runs, as are the next three
---@field ignored integer they exited non-zero, and count as results
---@field interrupted integer
---@field cut_off integer
---@field bound number? the most seconds after which one was cut off
---@field tried boolean
---@field text string all of it in words

local KINDS = { "failed", "ignored", "interrupted", "cut_off" }
local VERBS = { ignored = "failed, which was ignored", cut_off = "cut off" }

local function kind_of(run)
  if run.status == "interrupted" then return "interrupted" end
  if run.status == "cut-off" then return "cut_off", "it takes over " .. format.time(run.bound) end
  if run.status ~= "ok" then return "failed", problems.cause(run) end
  if (run.exit_code or 0) ~= 0 then return "ignored", problems.cause(run) end
end

local function of_runs(runs, state)
  local found, clauses = {}, {}
  found.tried = runs[1] ~= nil
  for _, run in ipairs(runs) do
    if run.bound then found.bound = math.max(found.bound or 0, run.bound) end
  end
  for _, kind in ipairs(KINDS) do
    local count, causes = 0, {}
    for _, run in ipairs(runs) do
      local own, cause = kind_of(run)
      if own == kind then count = count + 1 end
      if own == kind and cause then causes[cause] = true end
    end
    local verb = VERBS[kind] or kind
    local why = next(causes) and (" (%s)"):format(table.concat(tables.keys(causes), ", ")) or ""
    found[kind] = count
    clauses[#clauses + 1] = count > 0
        and ("%d of %s %s%s"):format(count, text.count(#runs, "run"), verb, why)
      or nil
  end
  local unconcluded = #tables.filter(runs, function(run) return run.conclude_failed end)
  clauses[#clauses + 1] = unconcluded > 0
      and "conclude failed in " .. text.count(unconcluded, "run")
    or nil
  local crashed = #tables.filter(runs, function(run) return complaints.is_crash(run.complaint) end)
  clauses[#clauses + 1] = crashed > 0 and "a process crashed in " .. text.count(crashed, "run")
    or nil
  clauses[#clauses + 1] = not found.tried and "never tried"
    or not state.ended and "the experiment is unfinished"
    or nil
  tables.append(clauses, state.untimed_failures or {})
  found.text = table.concat(clauses, "; ")
  return clauses[1] and found or nil
end

---@param results {runs: benchlua.Run[], state: benchlua.State}
---@return fun(params: benchlua.Params): benchlua.Problems?, benchlua.Run[] # and the point's runs
function point_problems.by_point(results)
  local _, runs_of = tables.groups(results.runs, function(run) return point.key(run.params) end)
  return function(params)
    local runs = runs_of[point.key(params)] or {}
    return of_runs(runs, results.state), runs
  end
end

return point_problems
