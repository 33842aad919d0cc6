-- Keeps an experiment's secrets private while it runs. A secret from the environment is added to
-- secrets.json only if the folder holds its value anyway.

local core = require "benchlua.core"
local fields = require "benchlua.plan.fields"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local json = require "benchlua.base.json"
local screen = require "benchlua.base.screen"
local secret_places = require "benchlua.base.secrets.places"
local shared = require "benchlua.store.shared"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local variables = require "benchlua.base.variables"

local privacy = {}

---The files of a results folder that hold the user's text unmasked.
local UNMASKED = [[experiment.json script.lua state.json ledger.txt runs.jsonl explain/runs.jsonl
  setup.log cleanup.log]]

---The same for a run's folder. Files that the program itself writes there keep their modes.
local OUTPUTS = { "stdout", "stderr", "prepare.log", "check.log", "conclude.log", "server.log" }

local function learn_plan(known, plan)
  known:learn(plan.script.source)
  known:learn(plan.script.args)
  shared.learn(known, plan, plan.axes)
  local server = plan.server or {}
  shared.learn(known, server, plan.axes)
  known:learn(server.ready)
  known:learn(server.config)
  for _, hook in ipairs(fields.HOOKS) do
    shared.learn(known, { command = plan[hook] }, plan.axes)
  end
  for _, name in ipairs(variables.read_by_script()) do
    known:learn_named(name, os.getenv(name))
  end
end

---Finds the plan's secrets, and keeps them off the screen from now on. If it has any, its files
---will be for their owner alone.
---@param plan benchlua.Plan
function privacy.begin(plan)
  local known = plan.secrets
  learn_plan(known, plan)
  plan.file_mode = known.is_found and files.PRIVATE or nil
  for name, value in pairs(variables.all()) do
    known:learn_named(name, value)
  end
  screen.secrets = known
end

local function make_private(path) local _ <close> = core.open(path, "r", files.PRIVATE) end

local function texts_in(value, found)
  if type(value) == "string" then found[#found + 1] = value end
  for _, item in pairs(type(value) == "table" and value or {}) do
    texts_in(item, found)
  end
  return found
end

local function remember(plan, met)
  local root = plan.ledger.root
  plan.ledger:update(function()
    local stored = shared.unnamed(root)
    local all = tables.unique(tables.append(tables.map(met, text.utf8), stored))
    if #all > #stored then
      folder.write_json(root, shared.UNNAMED, json.list(all), true, files.PRIVATE)
    end
  end)
  for name in UNMASKED:gmatch "%S+" do
    make_private(root .. "/" .. name)
  end
  for _, kind in ipairs { "/references/", "/builds/" } do
    for _, name in ipairs(files.list(root .. kind)) do
      if core.stamp(root .. kind .. name) then make_private(root .. kind .. name) end
    end
  end
end

---@param plan benchlua.Plan
---@param stored any
---@return string[]? # nil if it holds no secret; else the known values in it, perhaps none
function privacy.secrets_in(plan, stored)
  local whole = table.concat(texts_in(stored, {}), "\n")
  local _, met = plan.secrets:mask_known(whole)
  return (met[1] or whole ~= "" and secret_places.of(whole)[1]) and met or nil
end

---Call it with what is about to be stored, so that a later report can mask the same values.
---@param plan benchlua.Plan
---@param stored any
function privacy.notice(plan, stored)
  local met = privacy.secrets_in(plan, stored)
  if not met then return end
  plan.file_mode = files.PRIVATE
  remember(plan, met)
end

---Like `notice`, for a run that has ended. A report may quote the end of its standard error.
---@param plan benchlua.Plan
---@param run benchlua.Run
---@param dir string
function privacy.notice_run(plan, run, dir)
  if not plan.ledger then return end
  local server, has_failed = run.server or {}, run.status ~= "ok" or run.exit_code ~= 0
  shared.learn(plan.secrets, run, {})
  plan.secrets:learn(server.command)
  local said = has_failed and files.tail(dir .. "/stderr", 5) or {}
  local stored = {
    said,
    run.ambiguous,
    run.error,
    run.warnings,
    run.command,
    run.env,
    server.command,
    server.env,
  }
  for name, record in pairs(run.collectors) do
    stored[name] = record.error
  end
  privacy.notice(plan, stored)
  if not plan.file_mode then return end
  local names = tables.merge(OUTPUTS)
  for name in pairs(run.collectors) do
    tables.append(names, { name .. ".out", name .. ".err" })
  end
  for _, name in ipairs(names) do
    make_private(dir .. "/" .. name)
  end
end

return privacy
