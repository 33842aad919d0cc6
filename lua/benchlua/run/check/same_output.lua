-- Compares a run's output with that of its reference point. The reference's output is kept in
-- references/ and described in the ledger, so that `resume` and a cluster's tasks all use the same.

local build = require "benchlua.plan.build"
local check = require "benchlua.plan.check"
local core = require "benchlua.core"
local difference = require "benchlua.run.check.difference"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local json = require "benchlua.base.json"
local kept = require "benchlua.host.command.kept"
local matches = require "benchlua.run.metrics.matches"
local point = require "benchlua.model.point"
local reference = require "benchlua.model.reference"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local same_output = {}

---After these seconds, a write gives a file a new time of change. The first is one tick of the
---kernel's clock, and the second is for file systems that keep only whole seconds.
local TICK, COARSE_TICK = 0.011, 1.011

local VARIES = "%s does not repeat its own output, so a difference proves nothing: %s"
local ADVICE = ". Name the lines that vary in `ignore` (--ignore-lines), or allow a `tolerance`"

---@class benchlua.OutputReference
---@field params benchlua.Params
---@field path string? of its output, once that is kept
---@field size integer? as in benchlua.Compared
---@field is_repeated boolean? a second run gave the same
---@field varies string? with `if_repeatable`: how a second run differed

local finder_of = tables.memo(reference.finder)

local function name_of(plan, params) return text.hash(reference.group(plan, params)) end

local function path_of(plan, params)
  return plan.ledger.root .. "/references/" .. name_of(plan, params)
end

---Call it only inside the ledger's `update`. The stored reference stays, even if `resume` adds a
---smaller count.
---@return benchlua.OutputReference
local function stored(plan, params)
  local known = json.decode(plan.ledger.entries["reference:" .. name_of(plan, params)] or "{}")
  local planned, path = finder_of(plan)(params), path_of(plan, params)
  local is_kept = known.params and core.stamp(path)
  if not known.params or point.key(known.params) == point.key(planned) then
    known.params = planned
  end
  return is_kept and tables.merge(known, { path = path }) or { params = known.params }
end

local function store(plan, known)
  local entry = tables.merge(known)
  entry.path = nil
  plan.ledger:put("reference:" .. name_of(plan, known.params), json.encode(entry))
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return benchlua.OutputReference
---@return boolean # whether the point is that reference itself
function same_output.reference(plan, params)
  local known = plan.ledger:update(function() return stored(plan, params) end)
  return known, point.key(known.params) == point.key(params)
end

local function note(plan, params, news)
  plan.ledger:update(function() store(plan, tables.merge(stored(plan, params), news)) end)
end

local function copy(plan, from, to)
  local source <close> = fault.check(io.open(from, "rb"))
  local is_private = (files.mode(from) or 0) & tonumber("044", 8) == 0
  local target <close> =
    fault.check(core.open(to, "w", is_private and files.PRIVATE or plan.file_mode))
  kept.copy(source, 0, target, 0)
  fault.check(core.sync(target))
end

---@return boolean # false if another task's run has become the reference meanwhile
local function keep(plan, trial, own)
  local draft = trial.dir .. "/reference.new"
  local _ <close> = setmetatable({}, { __close = function() core.remove(draft) end })
  fault.within("cannot keep the output to compare with", copy, plan, own.path, draft)
  core.mkdir(plan.ledger.root .. "/references")
  return plan.ledger:update(function()
    if stored(plan, trial.params).path then return false end
    fault.check(core.rename(draft, path_of(plan, trial.params)))
    store(plan, { params = trial.params, size = own.size })
    return true
  end)
end

---@return benchlua.CheckResult?
local function judge(plan, trial, own)
  local options = plan.same_output
  local known, is_reference = same_output.reference(plan, trial.params)
  local name = reference.name(plan, known.params)
  if known.varies then return { waived = known.varies } end
  local needs_lines = own.size or not (known.path or options.if_repeatable)
  if needs_lines and difference.is_empty(own, options) then
    local who, when = own.size and "a stopped run" or name, own.size and " before its last count"
    local cause = "%s has no line to compare in %s%s"
    return { unknown = cause:format(who, options.file or "its output", when or "") }
  end
  if not known.path then
    if not is_reference then
      return { unknown = ("the output of %s is gone from references/"):format(name) }
    end
    return not keep(plan, trial, own) and judge(plan, trial, own) or nil
  end
  local found = difference.first(known --[[@as benchlua.Compared]], own, options, plan.secrets)
  if interrupts.signal() then return nil end
  found = found and options.file and ("in %s, %s"):format(options.file, found) or found
  if not is_reference then
    return found and { wrong = ("%s, compared with %s"):format(found, name) }
  end
  if not found then
    return not known.is_repeated and note(plan, trial.params, { is_repeated = true }) or nil
  end
  local varies = VARIES:format(name, found)
  if not options.if_repeatable then return { unknown = varies .. ADVICE } end
  note(plan, trial.params, { varies = varies })
  return { waived = varies }
end

local function file_at(plan, trial, cwd)
  local name, in_run_folder = plan.same_output.file:gsub(check.IN_RUN_FOLDER, "")
  local filled = template.text(name, build.spelled(plan, trial.params))
  return files.absolute(filled, in_run_folder > 0 and trial.dir or cwd)
end

---benchlua never removes the user's file, so only its time of change shows that this run wrote it.
---@return fun(): boolean # whether it has been written since
local function notice_writes(path)
  local stamp, changed = core.stamp(path)
  if changed then interrupts.pause(changed % 1000000000 == 0 and COARSE_TICK or TICK) end
  return function()
    local new_stamp, new_changed = core.stamp(path)
    return new_stamp ~= nil and (new_stamp ~= stamp or new_changed ~= changed)
  end
end

---@param plan benchlua.Plan
---@param trial benchlua.Attempt
---@param about {cwd: string, output: string[]}
---@return fun(run: benchlua.Run): benchlua.CheckResult?
function same_output.begin(plan, trial, about)
  local file = plan.same_output.file
  local path = file and file_at(plan, trial, about.cwd) or about.output[1]
  local is_written = file and notice_writes(path)
  return function(run)
    if is_written and not is_written() then
      local known, is_reference = same_output.reference(plan, trial.params)
      if not is_reference then return { wrong = "it did not write " .. file } end
      return { unknown = ("%s did not write %s"):format(reference.name(plan, known.params), path) }
    end
    local is_partial = run.progress and run.progress.stopped
    local size = is_partial and difference.before_last(path, matches.pattern(plan.progress.pattern))
    return judge(plan, trial, { path = path, size = size or nil })
  end
end

return same_output
