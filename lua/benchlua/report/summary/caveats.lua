-- Why an answer may change with more runs or more counts, in sentences.

local counts = require "benchlua.model.counts"
local doubts = require "benchlua.measure.doubts"
local objective = require "benchlua.model.objective"
local scaling = require "benchlua.measure.scaling"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local caveats = {}

local TOO_CLOSE = "Too close to tell: %s may be %s. More runs may settle it."

local function provisional(choice)
  local unsure = doubts.unsure(choice)
  local sentence = "This is provisional: a 95%% interval takes %d runs of each point, not %d."
  return unsure and sentence:format(stats.FEWEST, unsure.point.n)
end

local function near_limit(choice)
  local near, reading = doubts.near_limit(choice)
  local subject = near and reading and ("with %s, %s"):format(near.name, reading.name)
  return subject and TOO_CLOSE:format(subject, "on either side of its limit")
end

local function too_close(choice)
  local other, how = doubts.too_close(choice)
  local margin, floor = 100 * objective.TOLERANCE, 100 * (choice.plan.min_efficiency or 0)
  local may_be = {
    equal = "as good",
    efficient = ("over %g%% efficient"):format(floor),
    wasteful = ("under %g%% efficient"):format(floor),
    enough = ("within %g%% of the best"):format(margin),
    better = ("over %g%% %s"):format(margin, words.change(choice.goal, false)),
  }
  local is_in_the_verdict = other == doubts.rival(choice)
  return other and not is_in_the_verdict and TOO_CLOSE:format(other.name, may_be[how]) or nil
end

local function still_gaining(choice, cpus)
  if not doubts.is_gaining(choice) then return nil end
  local plan = choice.plan
  local counts_threads = tables.set(counts.NAMES)[plan.scale]
    or plan.note
    or scaling.is_weighed(plan)
  local is_spent = counts_threads and choice.best.count >= cpus
  return ("It is still gaining at %s, the largest count tried%s."):format(
    choice.best.name,
    is_spent and ", on " .. text.count(cpus, "CPU") or ": try more"
  )
end

---@param choice benchlua.Choice
---@param machine benchlua.Machine
---@return string[]
function caveats.of(choice, machine)
  local said = { provisional(choice) }
  said[#said + 1] = near_limit(choice)
  said[#said + 1] = too_close(choice)
  said[#said + 1] = still_gaining(choice, #machine.cpus)
  return said
end

return caveats
