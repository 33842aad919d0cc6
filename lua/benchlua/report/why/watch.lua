-- The sentences for a folder of `benchlua watch`. Its wall time is only how long someone looked,
-- and it has one count, so they tell what the processes used, and claim no speedup.

local clauses = require "benchlua.report.why.clauses"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local places = require "benchlua.diagnose.stacks.places"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local watch = {}

local ENDINGS = { exit = ", until it ended", signal = ", until the watch was stopped" }

---Below this many CPUs, two decimals show nothing.
local IDLE = 0.005

---Fewer seconds give too few samples for a verdict.
local BRIEF = 0.35

local MOST_WAITS = 3

---These tell how to get steadier timings. What else uses the CPUs is part of the verdict here.
local FOR_BENCHMARKS = tables.set { "other-tasks", "governor" }

local NO_STACKS = "No stacks were sampled, so spinning counts as work, and no code is named. "
  .. "Watch it again without `--no-explain`."

local function with_team(run)
  local threads, processes = run.metrics["threads.count"], run.metrics["threads.processes"] or 1
  if not threads then return "" end
  local spread = processes > 1 and " in " .. text.count(processes, "process", "processes") or ""
  return (", with %s%s"):format(text.count(threads, "thread"), spread)
end

local function wait_of(stack)
  local place = stack.own[1] and places.of({ [stack] = 1 })[1]
  local origin = place and ", called from " .. clauses.place(place) or ""
  return stack.waits_in and stack.waits_in .. origin
end

---"Of its threads, 1 waits in epoll_wait, called from aeMain; 4 wait in…", at the last moment.
local function waits(profiles)
  local last = {}
  if not profiles then return nil end
  for moment in profiles[1]:moments() do
    last = moment.stacks
  end
  local counts, order = {}, {}
  for id = 1, #profiles[1].threads do
    local wait = last[id] and last[id].frames[1] and wait_of(last[id])
    if wait then
      order[#order + 1], counts[wait] = not counts[wait] and wait or nil, (counts[wait] or 0) + 1
    end
  end
  local told = tables.map(
    tables.first(order, MOST_WAITS),
    function(wait)
      return ("%s in %s"):format(text.count(counts[wait], "thread waits", "threads wait"), wait)
    end
  )
  return told[1] and table.concat(told, "; ") .. "."
end

---With nothing to divide, an account would only say that all the time is lost.
local function without_account(summary, headline, aside)
  local answer, result = summary.answers[1], summary.points[1]
  answer.headline, answer.limit, answer.aside, answer.why = headline, aside, aside, nil
  summary.choice[1].why, result.account = nil, nil
end

local function retell_answer(summary, results, diagnosis)
  local run, answer, result = results.runs[1], summary.answers[1], summary.points[1]
  local name, used = words.processes(results.experiment.watched), (run.user or 0) + (run.sys or 0)
  if run.wall < BRIEF then
    local advice = run.ended_by ~= "exit" and "Watch it for a second or more." or nil
    without_account(summary, ("%s was seen too briefly for a verdict."):format(name), advice)
    result.bottleneck, result.cause = nil, nil
  elseif used < IDLE * run.wall and result.bottleneck.kind == "waiting" then
    local amount = used > 0 and format.time(used) .. " of" or "no"
    local headline = ("%s was idle%s: it used %s CPU time."):format(name, with_team(run), amount)
    without_account(summary, headline, waits(diagnosis.sheet.profiles))
  else
    answer.headline = ("%s kept %.2f CPUs busy%s."):format(name, used / run.wall, with_team(run))
    if answer.why and not run.collectors.stacks then
      answer.why.missing, answer.why.is_doubtful = NO_STACKS, true
    end
  end
end

---Rewrites the summary's sentences.
---@param summary benchlua.Summary
---@param results benchlua.Results
---@param diagnosis benchlua.Diagnosis? of its one point
function watch.retell(summary, results, diagnosis)
  local run = results.runs[1]
  if not (run and run.status == "ok") then
    summary.ending = "the watch was cut off before it stored anything."
    return
  end
  summary.ending = ("watched for %s%s."):format(format.time(run.wall), ENDINGS[run.ended_by] or "")
  summary.provisional, summary.answers[1].caveats = false, json.list {}
  summary.answers[1].verdict = nil
  summary.warnings = json.list(
    tables.filter(summary.warnings, function(warning) return not FOR_BENCHMARKS[warning.kind] end)
  )
  retell_answer(summary, results, diagnosis)
end

return watch
