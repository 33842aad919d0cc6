-- Where a worse build's time has gone, as the summary and the sentences of a comparison have it.

local builds = require "benchlua.diagnose.builds"
local clauses = require "benchlua.report.why.clauses"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local naming = require "benchlua.model.naming"
local stacks = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local units = require "benchlua.base.units"
local wording = require "benchlua.report.why.wording"
local words = require "benchlua.report.words"

local growth = {}

local MOST_FURTHER = 3

local NO_STACKS = "`benchlua explain DIR` samples a build, and names the functions that grew."

---@alias benchlua.WorseScaling {cause: string, share: number?, where: benchlua.Place[]?}

---@class benchlua.Regression
---@field params benchlua.Params of the point that it is about
---@field functions benchlua.GrownFunction[]
---@field scaling benchlua.WorseScaling? if a larger count has lost more than the smallest
---@field stacks benchlua.Drawn[]? a sampled run of the old build, and one of the new
---@field sentences string[]

local function named(place)
  local is_own = place.file and place.line and not place.file:find "^/"
  local name = is_own and ("%s (%s:%d)"):format(place.name, place.file, place.line)
    or clauses.place(place)
  local is_told = place.replaces and not clauses.is_nameless(place)
  return is_told and ("%s, in place of %s"):format(name, place.replaces) or name
end

local function times(template, place)
  local unit = units.suiting("seconds", place.after)
  return template:format(
    named(place),
    format.time(place.before, unit),
    format.time(place.after, unit)
  )
end

local function of_functions(found, at)
  local old, new = table.unpack(found.sides)
  if not found.has_stacks then
    local problem = new.problem or old.problem
    local hint = found.change.verdict == "worse" and NO_STACKS or nil
    return { problem and ("No function can be named: %s."):format(problem) or hint }
  end
  if not found.functions[1] then
    local runs = text.count(#old.sampled + #new.sampled, "sampled run")
    return { ("No function's growth stands out from the noise of %s%s."):format(runs, at) }
  end
  local opening = found.is_whole and "The time" or "Some of the time"
  local sentences = { times(opening .. " went to %s: %s before, and %s now.", found.functions[1]) }
  local further = tables.map(
    found.functions,
    function(place, index) return index > 1 and times("%s, from %s to %s", place) or nil end
  )
  sentences[2] = further[1] and ("It also went to %s."):format(words.series(further, MOST_FURTHER))
  sentences[#sentences + 1] = at ~= "" and ("These are the times of one run%s."):format(at) or nil
  return sentences
end

local function of_scaling(found, new, at)
  local finding = builds.finding(found, new)
  if not finding then
    return { cause = "unknown" }, ("No one cause of the worse scaling stands out%s."):format(at)
  end
  local detail = wording.detail(finding.account, finding.loss)
  return {
    cause = finding.cause,
    share = finding.loss.share,
    where = json.list(finding.loss.blame.places),
  },
    ("Why it scales worse%s: %s.%s"):format(
      at,
      wording.of(finding, "because"),
      detail and " " .. text.sentence(detail) or ""
    )
end

local function drawn(seen)
  local run = seen.sampled[1]
  return { params = run.params, run = run.run, timed = not run.purpose or nil }
end

---@param changes benchlua.Change[]
---@param old benchlua.Results
---@param new benchlua.Results
---@return benchlua.Regression? # nil unless a point got slower
function growth.of(changes, old, new)
  local plan = new.experiment.plan
  local suspects = builds.suspects(changes, plan.objective)
  if not suspects[1] then return nil end
  local found = builds.contrast(suspects, old, new, stacks.read)
  local params = found.change.params
  local at = changes[2] and " with " .. naming.point(params, plan.axes) or ""
  local told = { params = params, functions = json.list(found.functions), sentences = {} }
  told.stacks = found.has_stacks and tables.map(found.sides, drawn)
  if found.change.scales_worse then
    told.scaling, told.sentences[1] = of_scaling(found, new, at)
  end
  tables.append(told.sentences, of_functions(found, at))
  return told
end

return growth
