-- A finding in sentences: the question and its answer, the account's rows, and what to do.

local account = require "benchlua.diagnose.why.account"
local causes = require "benchlua.diagnose.causes"
local details = require "benchlua.diagnose.why.details"
local extra = require "benchlua.diagnose.why.extra"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local places = require "benchlua.diagnose.why.places"
local points = require "benchlua.measure.points"
local ranks = require "benchlua.diagnose.why.ranks"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local sentences = {}

---Smaller losses are shown as part of `other`, and the next smaller ones without their details.
local SHOWN, DETAILED = 0.02, 0.08

---A place is listed from this share of the account.
local LISTED, MOST_PLACES = 0.01, 10

local UNNAMED_JIT = "The code that was compiled at run time has no names. Java 17 or later gives them with "
  .. "`-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer`, "
  .. "and Node.js with `--perf-basic-prof`."

local NO_SYMBOLS = "%s has no symbols, so its functions are shown by their offsets. Install its debug "
  .. "symbols or build it with -g, and `benchlua explain DIR` will name them."

local ONLY_A_PART = "the objective times only a part of the run"

local PART_OF_A_RUN = "These samples cannot tell that part from the rest. Make the timed part most "
  .. "of the run, or use `benchlua report --minimize wall` to explain the whole."

local function is_sampled(found) return found.observed and found.observed.tally end

local function main_wait(found, cause)
  local charge = is_sampled(found) and found.observed.tally.charges[cause]
  if not charge then return nil end
  local what, waits = details.main_wait(charge)
  return what, next(waits)
end

local function is_startup(found)
  local _, stack = main_wait(found, "communication")
  return found.cause == "communication" and stack and stack.kind == "startup"
end

---A launcher started several ranks, and none of them ever called MPI.
local function are_copies(found)
  if found.cause ~= "sharing" or found.mpi then return false end
  local numbers = tables.map(
    found.observed.profiles[1].threads,
    function(thread) return thread.is_worker and thread.rank or nil end
  )
  return tables.keys(tables.set(numbers))[2] ~= nil
end

local function is_diffuse(found) return found.cause == "unknown" and found.shares.other < DETAILED end

local function because(found)
  if found.is_untimed then return ONLY_A_PART end
  if is_diffuse(found) then return "no one cause stands out" end
  if is_startup(found) then return "starting and ending MPI takes much of the run" end
  if are_copies(found) then return "the ranks repeat each other's work" end
  if found.cause == "waiting" and not found.baseline then return "it waits" end
  if found.cause == "unknown" and main_wait(found, "other") then
    return "the threads wait for each other while none of them works"
  end
  local what, stack = main_wait(found, found.cause)
  if found.cause == "lock" and stack and stack.known and what and not what:find "^an? " then
    return "the threads take turns at " .. what
  end
  return not is_sampled(found) and causes[found.cause].hedged or causes[found.cause].because
end

---"Why 2 threads give 1.07× and not 2×".
---@param found {measurement: benchlua.Measurement, baseline: benchlua.Measurement?}
---@param curve benchlua.Curve
---@param plan benchlua.StoredPlan
---@return string
function sentences.question(found, curve, plan)
  local measurement, baseline = found.measurement, assert(found.baseline)
  local name, ideal = measurement.name, measurement.count / baseline.count
  local is_one = name:find " = " ~= nil
  local before = points.below(curve.measured, measurement.count) or baseline
  if
    objective.loss(plan.objective, measurement.per_work.median, before.per_work.median)
      > objective.TOLERANCE
    and margins.is_clearly_worse(curve, measurement, before)
  then
    local worse = plan.weak and "less productive" or words.change(plan.objective, true)
    return ("Why %s %s %s than %s"):format(
      name,
      is_one and "is" or "are",
      worse,
      words.again(before, plan)
    )
  end
  local gives = is_one and "gives" or "give"
  return ("Why %s %s %.2f× and not %.3g×"):format(name, gives, measurement.point.speedup, ideal)
end

local function headline(found, curve, plan)
  local name, lost = found.measurement.name, format.percent(1 - found.shares.work)
  if found.baseline and found.cause ~= "none" then
    return ("%s: %s."):format(sentences.question(found, curve, plan), because(found))
  end
  if found.baseline then
    local sentence = not found.measurement.conduct:is_sound()
        and "The runs of %s that went well are %s efficient."
      or "It scales well to %s, at %s efficiency."
    return sentence:format(name, format.percent(found.measurement.point.efficiency))
  end
  if found.is_untimed then return ("Where its time goes is not known: %s."):format(ONLY_A_PART) end
  if found.cause == "unknown" and not found.observed then
    return "Where its time goes is not known."
  end
  if found.efficiency then
    local none_fits = curve.measured[2] and " No larger count that was measured fits its CPUs."
      or ""
    return ("The smallest count is %s, so there is no loss to explain.%s"):format(name, none_fits)
  end
  local whose = found.observed.count == 1 and "its thread's"
    or ("its %d threads'"):format(found.observed.count // 1 | 0)
  if found.cause == "none" then
    return ("Work takes %s of %s time."):format(format.percent(found.shares.work), whose)
  end
  return ("Why %s of %s time is not work: %s."):format(lost, whose, because(found))
end

---The next count up, if none of its runs went well.
local function failure_above(found, curve)
  local count = found.measurement.count
  local following = count
    and tables.find(curve.measurements, function(other) return other.count > count end)
  if not following then return "" end
  local never_works = not following.median and following.point.failed > 0
  if not (never_works or following.point.void) then return "" end
  return (" The next count, %s, fails."):format(following.name)
end

local function launched_by_mpi(found)
  return ranks.launcher { found.measurement.ok_runs[1], found.observed.sampled[1] }
end

local function busiest_rank(mpi)
  local most, sum = mpi.ranks[1], 0
  for _, rank in ipairs(mpi.ranks) do
    most, sum = rank.useful > most.useful and rank or most, sum + rank.useful
  end
  return ("Spread the work evenly: rank %d has %s of it."):format(
    most.rank,
    format.percent(most.useful / sum)
  )
end

---Advice for a cause in a setting that allows better than its general one.
---@type table<string, fun(found: benchlua.Finding, goal: benchlua.Objective): string|false|nil>
local ADVICE = {
  pinning = function(found)
    local launcher = launched_by_mpi(found)
    return launcher
      and ("%s bound it to %s. Add `--bind-to none`, or give each rank its cores with `--map-by slot:PE=%d`."):format(
        launcher,
        text.count(#found.observed.confined, "CPU"),
        math.ceil(found.observed.count)
      )
  end,
  imbalance = function(found)
    local _, stack = main_wait(found, "imbalance")
    if stack and stack.kind == "mpi" and found.mpi then
      return found.mpi.load_balance < 0.9 and busiest_rank(found.mpi)
        or "The ranks have equal work in all, but not between one exchange and the next: even that out."
    end
    return stack and stack.known and stack.known.advice
  end,
  communication = function(found, goal)
    if not is_startup(found) then return nil end
    return goal.name == "wall"
        and "Give it a longer run, or judge it by its own timer with `metrics` and `minimize`."
      or "Give it a longer run."
  end,
  sharing = function(found)
    return are_copies(found)
      and "No rank was seen to call MPI, so each may be running the whole problem. "
        .. "Check with `ldd` that the program was built with MPI."
  end,
  lock = function(found)
    local _, stack = main_wait(found, "lock")
    return stack and stack.known and stack.known.advice
  end,
  unknown = function(found)
    local observed, smallest = found.observed, found.smallest
    if found.is_untimed then return PART_OF_A_RUN end
    if not observed or found.baseline and not smallest then
      local limit = found.measurement.point.bottleneck
      return limit and limit.kind == "unknown" and limit.advice
        or "Give it more work, and the default collectors."
    end
    if is_diffuse(found) then
      return "Each of these losses is small, so no one change would gain much."
    end
    if smallest and smallest.evidence.used > 1.15 * smallest.count then
      return ("The smallest count already keeps %.2f CPUs busy, so it starts more threads than it is asked for."):format(
        smallest.evidence.used
      )
    end
    return main_wait(found, "other")
        and "That happens when parallel phases are very short. Make them longer, or fewer."
      or "A longer run on a quieter machine would tell more."
  end,
}

---Other load hides what would limit the program next, and makes the smallest count look slow.
local function is_disturbed(found)
  local suffers = found.cause ~= "throttled" and found.observed and account.outside(found.observed)
  return found.held_back or (suffers or 0) >= account.DISTURBED
end

local function advice(found, goal)
  local cause = found.cause
  local sentence = ADVICE[cause] and ADVICE[cause](found, goal) or causes[cause].advice
  if cause == "none" or cause == "unknown" or not found.baseline then return sentence end
  if found.observed and found.observed.count > found.observed.evidence.allowed then
    return sentence
  end
  if is_disturbed(found) then return sentence end
  local without = found.measurement.point.speedup / (1 - found.shares[cause])
  if without < 1.1 then return sentence end -- other losses would have to go too
  return ("%s Without this loss, %s could reach %.1f×."):format(
    sentence,
    found.measurement.name,
    without
  )
end

local function held_back(found)
  return found.baseline
    and found.held_back
    and ("Other load or a quota took %s of the time of %s, so speedups over it may not hold on a free machine."):format(
      format.percent(found.held_back),
      found.baseline.name
    )
end

local function missing(found, where)
  local trouble = extra.trouble(found.runs, found.problem)
  if trouble then return trouble end
  local was_tried = found.runs[1] and (not found.smallest or found.smallest.sampled[1])
  -- Stacks show where MPI starts and ends, but no other bounds of a timer.
  local is_in_vain = found.is_untimed and not (found.observed and launched_by_mpi(found))
  local advice_tells = was_tried or found.measurement.ok_runs[1].launcher or is_in_vain
  if not is_sampled(found) then return not advice_tells and extra.NO_STACKS or nil end
  if (found.cause == "unknown" or found.cause == "inflation") and found.unsteadiness then
    return ("The work took %.2f× the CPU time, but equal runs differed by %s, %s."):format(
      found.slowdown,
      format.percent(found.unsteadiness),
      "so this machine is too unsteady to tell why"
    )
  end
  local wall, timed =
    found.observed.sampled[1].wall * (found.observed.kept or 1),
    found.observed.cpu_seconds / found.observed.evidence.used
  if wall > 1.6 * timed + 0.1 or wall < timed / 1.6 then
    return ("The sampled run took %s and a timed one %s, so the stacks may not show the same thing."):format(
      format.time(wall),
      format.time(timed)
    )
  end
  if where[1] and where[1].name == "[jit]" then return UNNAMED_JIT end
  if found.cause == "inflation" then
    return found.measurement.ok_runs[1].remote
        and "The reason is not known, because control runs cannot put a load on the nodes."
      or "The reason is not known yet. `benchlua explain DIR` looks for it, if there is a CPU to spare."
  end
  if where[1] and details.is_nameless(where[1]) and not where[1].caller then
    return NO_SYMBOLS:format(where[1].library)
  end
end

local function rows_and_places(found)
  local shares, rows, lists, rest = found.shares, {}, {}, 1 - found.shares.work
  local names = tables.filter(
    tables.keys(shares),
    function(name) return name ~= "work" and name ~= "other" and shares[name] >= SHOWN end
  )
  table.sort(
    names,
    function(a, b) return shares[a] > shares[b] or shares[a] == shares[b] and a < b end
  )
  local function add(name, share, detail)
    rows[#rows + 1] = { cause = name, label = causes[name].label, share = share, detail = detail }
  end
  add("work", shares.work)
  for _, name in ipairs(names) do
    local list, clause = details.of(found, name)
    add(name, shares[name], (shares[name] >= DETAILED or name == found.cause) and clause or nil)
    lists[#lists + 1], rest = list, rest - shares[name]
  end
  if rest >= 0.005 then
    add("other", rest, shares.other >= DETAILED and select(2, details.of(found, "other")) or nil)
  end
  -- The hottest code of a whole run may lie outside the objective.
  if
    found.cause == "none"
    and is_sampled(found)
    and (found.observed.parts or not found.is_minor)
  then
    lists = { places.scaled(details.work(found.observed), shares.work) }
    local hottest = lists[1][1]
    rows[1].detail = hottest
      and ("%s of it in %s"):format(
        format.percent(hottest.share / shares.work),
        details.place(hottest)
      )
  end
  local all = places.merged(lists)
  local large = tables.filter(all, function(place) return place.share >= LISTED end)
  return rows, large[1] and large or tables.first(all, 3)
end

---@param found benchlua.Finding
---@param curve benchlua.Curve
---@return benchlua.Why
function sentences.of(found, curve)
  local plan = curve.plan
  local rows, where = rows_and_places(found)
  local grown = is_sampled(found)
    and found.smallest
    and tables.filter(
      details.grown(found),
      function(place) return place.share >= 3 * LISTED * found.observed.cpu_seconds end
    )
  local cause = found.cause
  local doubts = tables.append({ held_back(found) }, { missing(found, where) })
  return {
    count = found.measurement.count or found.observed and found.observed.count,
    params = found.measurement.params,
    cause = cause,
    share = cause == "none" and 1 - found.shares.work or found.shares[cause] or found.shares.other,
    text = headline(found, curve, plan) .. failure_above(found, curve),
    advice = advice(found, plan.objective),
    account = found.shares,
    rows = rows,
    where = json.list(tables.first(where, MOST_PLACES)),
    grown = grown and json.list(tables.first(grown, MOST_PLACES)) or nil,
    mpi = found.mpi,
    controls = found.controls,
    unsteadiness = found.unsteadiness,
    missing = doubts[1] and table.concat(doubts, " "),
  }
end

return sentences
