-- Why a new build is worse than the old one: the functions that grew, and where only the scaling
-- got worse, the largest loss of an account whose reference is the old build.

local costs = require "benchlua.diagnose.builds.costs"
local diagnose = require "benchlua.diagnose"
local files = require "benchlua.base.files"
local finding = require "benchlua.diagnose.finding"
local lineage = require "benchlua.diagnose.builds.lineage"
local objective = require "benchlua.model.objective"
local places = require "benchlua.diagnose.stacks.places"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local builds = {}

---Standard errors. Many functions are looked at, and after each pair of runs, so two would not do.
local DEVIATIONS = 3

---A function is named if it has this share of what a run has grown by, and some have most of it.
local NOTABLE, MOST = 0.1, 0.5

---A function that takes this share of a run can hardly gain any, and leaves no other to blame.
local NEARLY_ALL = 0.9

---A function is said to replace one that took at least this share of its time.
local SUCCESSOR = 0.25

---@class benchlua.GrownFunction : benchlua.Growth
---@field replaces string? a function of the old build that is gone

---@class benchlua.Contrast
---@field change benchlua.Change at the point that was looked into
---@field sides benchlua.Sighted[] the old build and the new one there
---@field functions benchlua.GrownFunction[] those whose growth clears the noise, the largest first
---@field is_whole boolean they have most of the growth
---@field has_stacks any both sides have

---A server's time is no part of its client's run, so it has no seconds to compare.
local function is_suspect(change)
  local is_worse = change.verdict == "worse"
    or change.verdict == "few" and (change.loss or 0) > objective.TOLERANCE
  return is_worse and not change.measurements[2].ok_runs[1].server
end

local function rank(change)
  if change.verdict ~= "worse" then return 4 end
  return change.scales_worse and 1 or change.least == change and 2 or 3
end

---The points to look into, the most telling first: one that scales worse, or else the smallest
---count, where no waiting blurs the functions.
---@param changes benchlua.Change[]
---@param goal benchlua.Objective
---@return benchlua.Change[]
function builds.suspects(changes, goal)
  local worse = tables.filter(objective.FIELDS[goal.name] ~= "bytes" and changes or {}, is_suspect)
  table.sort(worse, function(a, b)
    if rank(a) ~= rank(b) then return rank(a) < rank(b) end
    return a.loss > b.loss or a.loss == b.loss and point.key(a.params) < point.key(b.params)
  end)
  return worse
end

---The runs of the latest time that it was sampled, for its own sake or as another's baseline.
local function sampled_at(results, params)
  local key = point.key(params)
  local own = tables.filter(
    results.extra or {},
    function(run) return point.key(run.params) == key end
  )
  return tables.filter(own, function(run) return run.round == own[#own].round end)
end

---As the user would open it: from the top of the repository, or from where the experiment ran.
local function own_path(file, results)
  local revisions = results.experiment.plan.revisions
  local top = (revisions and revisions.top or results.experiment.script.cwd) .. "/"
  file = file:gsub("^.*/builds/%x+%.tree/", "/") -- a scratch copy repeats the checkout's whole path
  file = file:find "^/" and files.plain(file) or file
  return file:sub(1, #top) == top and file:sub(#top + 1) or file
end

local function costs_of(seen, results)
  local all = costs.of(seen)
  for _, cost in ipairs(all) do
    cost.file = cost.file and own_path(cost.file, results)
  end
  return all
end

---@return number seconds of an old run
---@return number ratio of a new one to that
local function pace(change, goal)
  local before = stats.median_of(change.measurements[1].ok_runs, "wall") or 0
  if goal.name == "wall" and change.ratio then return before, change.ratio end
  return before, (stats.median_of(change.measurements[2].ok_runs, "wall") or 0) / before
end

---Pairs measure the ratio with an error of chance, which adds to that of the samples. Without them
---the machine may have made all of it, so only a larger share shows that a function grew.
local function has_clearly_grown(heir, change, goal)
  local doubt = DEVIATIONS * math.sqrt(heir.variance + heir.cost.variance)
  if not (goal.name == "wall" and change.pairs and change.ratio and change.interval) then
    return heir.cost.share - heir.before > doubt
  end
  local ratio_doubt = heir.cost.share * (change.ratio - change.interval[1])
  return heir.after - heir.before > math.sqrt(doubt ^ 2 + ratio_doubt ^ 2)
end

local function described(heir, seconds)
  local place, replaces = places.of(heir.cost.stacks)[1], heir.replaces
  return tables.merge(place, {
    file = heir.cost.file,
    share = heir.after - heir.before,
    before = seconds * heir.before,
    after = seconds * heir.after,
    replaces = replaces and replaces.share >= SUCCESSOR * heir.after and replaces.name or nil,
  })
end

local function add_functions(found, old, new, goal)
  local change = found.change
  local seconds, ratio = pace(change, goal)
  local before, after = costs_of(found.sides[1], old), costs_of(found.sides[2], new)
  local heirs = before[1] and seconds > 0 and lineage.of(before, after, ratio) or {}
  local function gain(heir) return heir.after - heir.before end
  local grown = tables.filter(
    heirs,
    function(heir)
      return has_clearly_grown(heir, change, goal) and gain(heir) > NOTABLE * math.max(0, ratio - 1)
    end
  )
  local is_fair = change.verdict == "worse" and (change.pairs or not change.disturbance)
  local main = not grown[1] and is_fair and heirs[1]
  if main and main.cost.share >= NEARLY_ALL and gain(main) > math.max(0, MOST * (ratio - 1)) then
    grown[1] = main
  end
  table.sort(grown, function(a, b) return gain(a) > gain(b) end)
  found.functions = tables.map(grown, function(heir) return described(heir, seconds) end)
  found.is_whole = grown[1] ~= nil and #grown * stats.mean(grown, gain) >= MOST * (ratio - 1)
end

---@param suspects benchlua.Change[] not empty
---@param old benchlua.Results
---@param new benchlua.Results
---@param read benchlua.ReadStacks
---@return benchlua.Contrast # at the first point where a function stands out, or that has stacks
function builds.contrast(suspects, old, new, read)
  local best
  for _, change in ipairs(suspects) do
    local found = { change = change }
    found.sides = tables.map({ old, new }, function(results, side)
      local runs = sampled_at(results, change.params)
      return diagnose.sight(change.measurements[side], runs, results, read)
    end)
    found.has_stacks = found.sides[1].scopes[1].profiles and found.sides[2].scopes[1].profiles
    if found.has_stacks then add_functions(found, old, new, new.experiment.plan.objective) end
    if found.has_stacks and found.functions[1] then return found end
    found.functions = {}
    best = (not best or found.has_stacks and not best.has_stacks) and found or best
  end
  return best
end

---The loss that has grown between the two builds, if one stands out.
---@param found benchlua.Contrast
---@param new benchlua.Results
---@return benchlua.Finding?
function builds.finding(found, new)
  local goal, ratio = new.experiment.plan.objective, found.change.ratio
  if not ratio then return nil end
  local efficiency = goal.direction == "maximize" and ratio or 1 / ratio
  local account = diagnose.against_build(found.sides[2], found.sides[1], efficiency, goal)
  local verdict = account and finding.of_change(account)
  if not verdict then return nil end
  local first = assert(verdict.loss)
  -- The account tells functions apart by their lines, which have moved.
  if first.blame.by == "growth" or first.blame.by == "faults" then
    first.blame.places = places.scaled(found.functions, first.share)
  end
  for _, place in ipairs(first.blame.places) do
    place.file = place.file and own_path(place.file, new)
  end
  return verdict
end

return builds
