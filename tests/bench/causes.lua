-- How often `why` names the right cause, function and share. No run is ever done again.
--   PART      constructed, stranger, tuned, held-out or lammps; several with commas. Default: all.
--   CASES     A Lua pattern that picks cases by name. A plain "-" is "%-".
--   REPEATS   Default: 5.
--   PTRACE    With 1, the sweeps are denied perf events.
--   KEEP      A folder in which each case's results stay, as NAME-REPEAT.
--   RESCORE   With 1, nothing runs: the folders in KEEP are analysed again and scored.
package.path = "./?.lua;" .. package.path

local core = require "benchlua.core"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local lammps = require "tests.causes.lammps"
local lfs = require "lfs"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local sweep = require "tests.causes.sweep"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local verdict = require "tests.causes.verdict"

local ALL_PARTS = "constructed,stranger,tuned,held-out,lammps"
local PARTS = tables.set(text.split(os.getenv "PART" or ALL_PARTS, ","))
local REPEATS = tonumber(os.getenv "REPEATS") or 5
local KEEP = os.getenv "KEEP" and files.absolute(os.getenv "KEEP", lfs.currentdir())
local RESCORE = os.getenv "RESCORE" == "1"

-- Below this loss the right cause is `none`, so the case has not been made on this machine.
local LEAST_LOSS = 0.15

local left_out, sweeps = {}, 0

local function say(format, ...)
  print(format:format(...))
  io.stdout:flush()
end

local function leave_out(name, reason)
  left_out[#left_out + 1] = ("left out: %s (%s)"):format(name, reason)
end

local function percent(share) return share and ("%.0f%%"):format(100 * share) or "-" end

local function try_case(case, box, judge)
  local setting, lacking
  if not RESCORE then
    setting, lacking = sweep.prepare(case, box)
    if not setting then return leave_out(case.name, lacking) end
  end
  local _ <close> = setting
  for repetition = 1, REPEATS do
    local name = ("%s-%d"):format(case.name, repetition)
    local folder = ("%s/%s"):format(KEEP or box.dir, name)
    local ended
    if not RESCORE then
      if files.is_folder(folder) then files.remove_tree(folder) end
      ended = sweep.run(case, box, setting, folder)
    elseif files.is_folder(folder) then
      ended = box:sh("exec benchlua report " .. text.shell_word(folder))
    end
    if ended then
      sweeps = sweeps + 1
      if ended.status ~= 0 then say("%s: exit status %d\n%s", name, ended.status, ended.err) end
      judge(name, ended.status == 0 and folder)
    end
  end
end

-- Calls judge(case, box, name, folder) for each sweep. The folder is false if the sweep failed.
local function try_cases(cases, judge)
  for _, case in ipairs(cases) do
    if case.name:find(os.getenv "CASES" or "") then
      local box = sandbox.new()
      try_case(case, box, function(name, folder) judge(case, box, name, folder) end)
      sandbox.clean()
    end
  end
end

local LINE = "%-34s %-14s %-14s %5s %5s %5s  %s"

local function remarks(found)
  local case, list = found.case, { found.first or "-" }
  if not found.right then list[#list + 1] = found.confidently_wrong and "WRONG" or "UNDECIDED" end
  if case.guilty and found.place ~= 1 then
    list[#list + 1] = ("(%s is %s)"):format(case.guilty, found.place or "MISSING")
  end
  return table.concat(list, "  ")
end

local function verdicts_on(cases)
  local verdicts = {}
  say("\n" .. LINE, "case", "expected", "got", "eff.", "share", "true", "first place")
  try_cases(cases, function(case, box, name, folder)
    local found = folder and verdict.of(case, box, folder) or verdict.failed(case)
    local lost = found.truth or found.efficiency and 1 - found.efficiency
    if case.depends_on_machine and lost and lost < LEAST_LOSS then
      return leave_out(name, ("it lost only %s on this machine"):format(percent(lost)))
    end
    verdicts[#verdicts + 1] = found
    local efficiency, share, truth = percent(found.efficiency), percent(found.share), found.truth
    say(LINE, name, case.cause, found.cause, efficiency, share, percent(truth), remarks(found))
  end)
  return verdicts
end

local function count_row(label, verdicts, counts, target)
  if #verdicts == 0 then return end
  local value = 100 * #tables.filter(verdicts, counts) / #verdicts
  figures.row(("%s, percent of %d"):format(label, #verdicts), value, target)
end

local function is_right(found) return found.right end

local function is_confidently_wrong(found) return found.confidently_wrong end

local function within(places)
  return function(found) return found.place and found.place <= places end
end

local function score_constructed()
  local verdicts = verdicts_on(require "tests.causes.constructed")
  figures.title "Causes of constructed programs"
  count_row("right cause", verdicts, is_right, { at_least = 95, aim = 100 })
  local blamed = tables.filter(verdicts, function(found) return found.case.guilty end)
  count_row("right function among the first three", blamed, within(3), { at_least = 95 })
  count_row("right function first", blamed, within(1), { aim = 100 })
  local measured = tables.filter(verdicts, function(found) return found.error end)
  local errors = stats.sorted(tables.map(measured, function(found) return 100 * found.error end))
  if #errors == 0 then return end
  -- The 95th percentile, since the cause may be wrong in 5% and its share is then far off.
  local nearly_all = errors[math.ceil(0.95 * #errors)]
  figures.row("error of the share, points: 95th percentile", nearly_all, { at_most = 5, aim = 2 })
  figures.row("  median", errors[math.ceil(0.5 * #errors)])
  figures.row("  worst", errors[#errors])
end

local function score_beside_stranger()
  local verdicts = verdicts_on(
    tables.map(
      require "tests.causes.constructed",
      function(case) return tables.merge(case, { name = "stranger-" .. case.name, stranger = true }) end
    )
  )
  figures.title "Constructed programs beside a stranger that takes 10% of each CPU"
  count_row("right cause", verdicts, is_right, { at_least = 90, aim = 100 })
end

local function score_real()
  local halves, all = {}, {}
  for _, half in ipairs { "tuned", "held-out" } do
    if PARTS[half] then
      halves[half] = verdicts_on(require("tests.causes.real_" .. half:gsub("%-", "_")))
      tables.append(all, halves[half])
    end
  end
  figures.title "Causes of real programs (model-labelled)"
  for _, half in ipairs(tables.keys(halves)) do
    count_row(half .. ": right cause", halves[half], is_right)
    count_row(half .. ": confident wrong cause", halves[half], is_confidently_wrong)
  end
  count_row("all that ran: right cause", all, is_right, { at_least = 85, aim = 95 })
  count_row(
    "all that ran: confident wrong cause",
    all,
    is_confidently_wrong,
    { at_most = 5, aim = 0 }
  )
end

local function score_lammps()
  local function shown(shares)
    return ("%5.1f%% (%.1f to %.1f)"):format(
      100 * shares.mean,
      100 * shares.least,
      100 * shares.most
    )
  end
  local worst_mean, worst_rank
  say("\n%-34s %-26s %s", "time in MPI: mean (ranks)", "benchlua", "LAMMPS")
  try_cases(lammps.TIMED, function(_, box, name, folder)
    local ours, theirs
    if folder then
      ours, theirs = verdict.time_in_mpi(box, folder)
    end
    local function off(key) return ours and 100 * math.abs(ours[key] - theirs[key]) or math.huge end
    worst_mean = math.max(worst_mean or 0, off "mean")
    worst_rank = math.max(worst_rank or 0, off "least", off "most")
    say("%-34s %-26s %s", name, ours and shown(ours) or "(absent)", theirs and shown(theirs) or "")
  end)
  if not worst_mean then return end
  figures.title "Time in MPI against LAMMPS's own timers"
  figures.row("worst error of the ranks' mean, points", worst_mean, { at_most = 5, aim = 2 })
  figures.row("worst error of one rank, points", worst_rank)
end

assert(#core.cpus() >= 2, "this benchmark needs 2 CPUs")
assert(KEEP or not RESCORE, "RESCORE needs KEEP")
for part in pairs(PARTS) do
  assert(tables.set(text.split(ALL_PARTS, ","))[part], "PART must be among " .. ALL_PARTS)
end
if KEEP then files.make_folders(KEEP) end

if PARTS.constructed then score_constructed() end
if PARTS.stranger then score_beside_stranger() end
if PARTS.tuned or PARTS["held-out"] then score_real() end
if PARTS.lammps then score_lammps() end
say("\n%s", table.concat(left_out, "\n"))
assert(sweeps > 0, "there was no case to score: check PART, CASES and KEEP")
figures.finish()
