-- Reads a results folder. It runs nothing from the folder, and reads nothing outside it.

local core = require "benchlua.core"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local shapes = require "benchlua.store.shapes"
local spelling = require "benchlua.store.spelling"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local reader = {}

---The format that this version writes, and the newest that it reads.
reader.FORMAT = 1

local function check_shape(value, shape, where)
  local wrong = shape(value)
  if wrong == "" then fault.raise("%s is damaged: not a JSON object", where) end
  if wrong then
    fault.raise("%s is damaged: '%s' is missing or has a wrong value", where, wrong:sub(2))
  end
  return value
end

local function decode(source, where)
  if source:find "^\255\254" or source:find "^\254\255" then
    fault.raise("%s was saved as UTF-16: save it as UTF-8", where)
  end
  local value, problem = json.decode(source)
  if value == nil then fault.raise("%s is damaged: %s", where, problem) end
  return value
end

---benchlua never writes null, so a null in a known field counts as damage.
local function decode_run(line, where)
  local run = check_shape(decode(line, where), shapes.run, where)
  if line:find("null", 1, true) then
    check_shape(json.decode(line, json.null), shapes.run, where)
  end
  return run
end

---@param path string
---@return any # nil if there is no such file
function reader.json(path)
  local source, problem, errno = files.read_stored(path)
  if errno == core.ENOENT then return nil end
  return decode(fault.check(source, problem), path)
end

---@param path string of a JSON list
---@return string[]
function reader.texts(path)
  local texts = reader.json(path)
  if shapes.texts(texts) then fault.raise("%s is damaged: not a list of texts", path) end
  return texts
end

---@param dir string as the user named it
---@return benchlua.Experiment
---@return string dir absolute, with no link in it
function reader.experiment(dir)
  local root = fault.check(core.realpath(dir))
  local path = root .. "/experiment.json"
  local experiment = files.is_folder(root) and reader.json(path)
  if not experiment then
    fault.raise("%s is not a results folder: it has no experiment.json", dir)
  end
  local format = type(experiment) == "table" and experiment.format
  if type(format) ~= "number" then fault.raise("%s is damaged: it names no format", path) end
  if format > reader.FORMAT then
    local cause = "%s has format %s, and this benchlua reads up to %d: use a newer one"
    fault.raise(cause, dir, format, reader.FORMAT)
  end
  check_shape(experiment, shapes.experiment, path)
  -- 0.1.0 stored a scale axis only for `threads`.
  local plan = experiment.plan
  plan.scale = plan.scale or not plan.tune and counts.usual_axis(plan.axes) or nil
  return experiment, root
end

---Calls `take` with each run of a runs.jsonl; a missing file has none.
---@param path string
---@param take fun(run: benchlua.Run, where: string)
---@return integer? torn_at the offset of a last line that a crash cut short
function reader.each_run(path, take)
  local file <close>, problem, errno = core.open(path, "r")
  if errno == core.ENOENT then return nil end
  local number, offset, seen = 0, 0, {}
  for line in files.lines(fault.check(file, problem), path) do
    number = number + 1
    if text.without_bom(line):find "%S" then
      -- Only a line with no ending can be torn by a crash. One that ends in CR was edited, and
      -- cutting it off would lose runs.
      if not line:find "[\r\n]" and json.decode(line) == nil then return offset end
      local where = ("%s: line %d"):format(path, number)
      local run = decode_run(line, where)
      if seen[run.run] then fault.raise("%s is damaged: it repeats run %d", where, run.run) end
      seen[run.run] = true
      run.metrics, run.collectors = run.metrics or {}, run.collectors or {}
      run.warnings = run.warnings or json.list {}
      take(run, where)
    end
    offset = offset + #line
  end
end

---@param root string
---@return benchlua.State
function reader.state(root)
  local path = root .. "/state.json"
  local state = reader.json(path)
  return check_shape(state == nil and {} or state, shapes.state, path)
end

---@param runs benchlua.Run[]
---@return integer # how many of them were not interrupted
function reader.count_done(runs) return #tables.filter(runs, status.is_done) end

---Folders of 0.1.0 do not say how many runs they had, but a fixed plan does.
local function runs_due(plan, state)
  if state.runs or state.search or not plan.runs then return state.runs or 0 end
  return plan.runs * #grid.points(plan)
end

---Marks a finished experiment as unfinished if some of its runs have gone missing.
local function notice_losses(results)
  if not results.state.ended then return results end
  local due, found =
    runs_due(results.experiment.plan, results.state), reader.count_done(results.runs)
  if found < due then
    local note = "runs.jsonl holds only %d of the %d runs that had finished; "
      .. "`benchlua resume` measures what is missing"
    table.insert(results.notes, note:format(found, due))
    results.lost, results.state.ended = due - found, nil
  end
  return results
end

---The runs in explain/.
---@param root string
---@return benchlua.ExtraRun[]
---@return integer? torn_at
function reader.extra(root)
  local runs, path = {}, root .. "/explain/runs.jsonl"
  local function take(run) runs[#runs + 1] = check_shape(run, shapes.extra_run, path) end
  return runs, reader.each_run(path, take)
end

---@param dir string
---@return benchlua.Results
function reader.open(dir)
  local experiment, root = reader.experiment(dir)
  -- The state is read first, because an experiment that is still going writes it after its runs.
  local runs, state = {}, reader.state(root)
  local in_plan, check_spelling = shapes.run_of(experiment.plan), spelling.checker(experiment.plan)
  local torn = reader.each_run(root .. "/runs.jsonl", function(run, where)
    runs[#runs + 1] = check_shape(run, in_plan, where)
    check_spelling(run, where)
  end)
  local extra = reader.extra(root)
  for _, run in ipairs(extra) do
    check_spelling(run, root .. "/explain/runs.jsonl")
  end
  for _, record in ipairs(state.search or {}) do
    check_spelling(record, root .. "/state.json")
  end
  return notice_losses {
    dir = root,
    experiment = experiment,
    runs = runs,
    extra = extra,
    torn_at = torn,
    state = state,
    notes = { torn and "the last line of runs.jsonl was cut short, and is left out" or nil },
  }
end

local function masked(results, source)
  return source and results.secrets and results.secrets:mask(source) or source
end

---@param results benchlua.Results
---@return string? # the copy of the script
function reader.script(results)
  return masked(results, (files.read_stored(results.dir .. "/" .. results.experiment.script.copy)))
end

---The last lines that a run wrote to standard error.
---@param results benchlua.Results
---@param run benchlua.Run
---@return string[]
function reader.error_output(results, run)
  local lines = run.dir and files.tail(("%s/%s/stderr"):format(results.dir, run.dir), 5) or {}
  return tables.map(lines, function(line) return masked(results, line) end)
end

return reader
