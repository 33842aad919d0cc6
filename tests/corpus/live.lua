-- Runs a group's cases afresh and scores them, for the benchmarks. No verdict is ever tried again.
--   CASES     Lua patterns, with commas, that pick cases by GROUP/CASE. A plain "-" is "%-".
--   REPEATS   Of each case.
--   KEEP      A folder in which each case's results stay, as GROUP/CASE-REPEAT.
--   RESCORE   With 1, nothing runs: the folders in KEEP are analysed again and scored.

local core = require "benchlua.core"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local groups = require "tests.corpus.groups"
local recordings = require "tests.corpus.recordings"
local score = require "tests.corpus.score"
local trials = require "tests.corpus.trials"

local live = {}

local KEEP = os.getenv "KEEP" and files.absolute(os.getenv "KEEP")
local RESCORE = os.getenv "RESCORE" == "1"

assert(#core.cpus() >= 2, "this benchmark needs 2 CPUs")
assert(KEEP or not RESCORE, "RESCORE needs KEEP")

local scored = 0

local function try(group, case, names, verdicts)
  local function take(folder, name)
    local found = folder and score.folder(case, folder) or score.failed(case)
    verdicts[#verdicts + 1], scored = found, scored + 1
    print(score.line(name, found))
    io.stdout:flush()
  end
  if RESCORE then
    for _, name in ipairs(names) do
      if files.is_folder(KEEP .. "/" .. name) then take(KEEP .. "/" .. name, name) end
    end
    return
  end
  local _, lacking = trials.run(group, case, names, KEEP, take)
  if lacking then print(("left out: %s (%s)"):format(case.name, lacking)) end
end

-- Returns the verdicts that count. `repeats` is the default of REPEATS.
function live.verdicts(name, repeats)
  local group, verdicts = groups[name], {}
  print("\n" .. score.HEADING)
  for _, case in ipairs(group.cases) do
    local names = {}
    for repetition = 1, tonumber(os.getenv "REPEATS") or repeats do
      names[repetition] = ("%s/%s-%d"):format(name, case.name, repetition)
    end
    if recordings.picks(os.getenv "CASES", name .. "/" .. case.name) then
      try(group, case, names, verdicts)
    end
  end
  return score.made(verdicts)
end

-- Prints the scores. `targets` has those of figures.row by a score's key.
function live.figures(title, verdicts, targets)
  if not verdicts[1] then return end
  figures.title(title)
  for _, each in ipairs(score.SCORES) do
    local value, count = each.of(verdicts)
    if value then
      local unit = count and ("percent of %d"):format(count) or "points"
      local label = ("%s, %s"):format(each.label, unit)
      figures.row(label, count and 100 * value / count or value, (targets or {})[each.key])
    end
  end
end

function live.check_scored() assert(scored > 0, "there was no case to score: check CASES and KEEP") end

return live
