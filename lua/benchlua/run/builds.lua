-- Makes each build when it is first needed. In the results folder, builds/KEY is {build}, KEY.log
-- has the build's output, and KEY.tree is a revision's scratch copy. KEY.json is written last, so a
-- build without it is incomplete.

local build = require "benchlua.plan.build"
local copies = require "benchlua.run.copies"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local grid = require "benchlua.model.grid"
local hooks = require "benchlua.run.hooks"
local interrupts = require "benchlua.base.interrupts"
local json = require "benchlua.base.json"
local kept = require "benchlua.host.command.kept"
local lfs = require "lfs"
local owned = require "benchlua.base.owned"
local point = require "benchlua.model.point"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local builds = {}

---A tuning keeps its ALWAYS_KEPT most recently used builds, which covers its finalists, and more
---while they fit in ROOM bytes. A sweep keeps all, because each round needs them again.
local ALWAYS_KEPT, ROOM = 12, 1 << 30

---A failed build's last SEARCHED lines are searched for the first error, and SHOWN lines are
---quoted.
local SEARCHED, SHOWN = 2000, 5

local ERRORS = { "%f[%a][Ee]rror%f[^%w_]", "undefined reference" }

local LOCK_RETRY = 0.1

local PRIVATE = tonumber("700", 8)

---With these, git and `tar --exclude-caches` leave the builds out.
local TAGS =
  { [".gitignore"] = "*\n", ["CACHEDIR.TAG"] = "Signature: 8a477f597d28d172789f06886806bc55\n" }

---@class benchlua.BuildRecord
---@field failure string?
---@field path string? where it was made, as a program may hold that path
---@field names string[]? in its folder
---@field bytes integer?

---@return benchlua.BuildRecord?
local function record_of(dir)
  local record = json.decode(files.read_stored(dir .. ".json") or "")
  return type(record) == "table" and record or nil
end

---@return benchlua.BuildRecord? # if the build need not be made again
local function settled(plan, dir)
  local record = record_of(dir)
  if not record or record.failure then return record end
  if plan.revisions and not files.is_folder(dir .. ".tree") then return nil end
  local has_moved = record.path ~= text.utf8(dir)
    and (plan.revisions or template.mentions(plan.build, "build"))
  local is_present = tables.set(tables.map(files.list(dir), text.utf8))
  local lacks = tables.find(record.names or {}, function(name) return not is_present[name] end)
  return not (has_moved or lacks) and record or nil
end

local function bytes_in(path)
  local about = lfs.symlinkattributes(path) or { size = 0 }
  local bytes = about.size
  for _, name in ipairs(about.mode == "directory" and files.list(path) or {}) do
    bytes = bytes + bytes_in(path .. "/" .. name)
  end
  return bytes
end

local function discard(dir)
  core.remove(dir .. ".json")
  for _, path in ipairs(tables.filter({ dir, dir .. ".tree" }, files.identity)) do
    files.remove_tree(path)
  end
end

---The last lines often come only from `make`, so the message begins with the compiler's first
---error.
local function failure_of(outcome, log, name)
  local lines = files.tail(log, SEARCHED)
  local first = math.max(1, #lines - SHOWN + 1)
  local cause = lines[#lines]
  for index = #lines, 1, -1 do
    if text.matches(ERRORS, lines[index]) then
      first, cause = index, lines[index]
    end
  end
  local told = { ("build failed: %s%s"):format(outcome.error, cause and ": " .. cause or "") }
  for index = first, math.min(#lines, first + SHOWN - 1) do
    told[#told + 1] = lines[index] ~= cause and "  | " .. lines[index] or nil
  end
  told[#told + 1] = cause and ("  All that it printed is in builds/%s.log."):format(name)
  return table.concat(told, "\n")
end

---The scope stops whatever the build leaves running, before the build is recorded as complete.
local function run_command(plan, params, log)
  local _ <close> = owned.scope()
  return hooks.command(plan, "build", { params = params, log = log })
end

local function make(plan, params, dir)
  local parent, name = files.split(dir)
  local log = dir .. ".log"
  discard(dir)
  core.remove(log)
  fault.check(core.mkdir(dir))
  local failure = plan.revisions and copies.make(plan, params)
  if plan.build and not (failure or interrupts.signal()) then
    local outcome = plan.rebuilt:around_build(params, run_command, plan, params, log)
    kept.shorten(plan, log)
    failure = outcome.error and failure_of(outcome, log, name)
  end
  if interrupts.signal() then return nil end
  local bytes = bytes_in(dir) + bytes_in(dir .. ".tree")
  local record = failure and { failure = failure }
    or { path = dir, names = json.list(files.list(dir)), bytes = bytes }
  if failure then discard(dir) end
  -- On a full disk this raises, and the failure is not held against the build.
  folder.write_json(parent, name .. ".json", record, true, plan.file_mode)
  return record
end

---Makes one build at a time, even across a cluster's tasks, because they may share a source folder.
local function make_in_turn(plan, params, dir)
  local parent = files.split(dir)
  local is_new = core.mkdir(parent, plan.file_mode and not plan.user and PRIVATE or nil)
  for name, content in pairs(is_new and TAGS or {}) do
    files.replace(parent .. "/" .. name, content)
  end
  local lock <close> = fault.check(core.open(parent .. "/.lock", "a"))
  local function is_built(axis) return tables.has(plan.build_axes, axis.name) end
  local label = point.label(params, tables.filter(plan.axes, is_built))
  local _ <close> =
    screen.meanwhile(plan.name .. ": building" .. (label == "" and "" or " (" .. label .. ")"))
  while not folder.try_lock(lock) do
    interrupts.pause(LOCK_RETRY)
    if interrupts.signal() then return nil end
  end
  return settled(plan, dir) or make(plan, params, dir)
end

---Removes the least recently used builds of a tuning or a bisection. Call it only between runs.
---@param plan benchlua.Plan
function builds.prune(plan)
  if not (plan.tune or plan.revisions) then return end
  local parent, bytes = plan.ledger.root .. "/builds/", 0
  local least = plan.revisions and 2 * #grid.points(plan) or ALWAYS_KEPT
  local all = tables.map(files.list(parent), function(name)
    local record = name:find "^%x+$" and record_of(parent .. name)
    local _, used = core.stamp(parent .. name .. ".json")
    if record and used then
      return { dir = parent .. name, used = used, bytes = record.bytes or 0 }
    end
  end)
  table.sort(all, function(a, b) return a.used > b.used end)
  for index, each in ipairs(all) do
    bytes = bytes + each.bytes
    if index > least and bytes > ROOM then discard(each.dir) end
  end
end

local function clear(plan)
  local parent = plan.ledger.root .. "/builds/"
  for _, name in ipairs(plan.revisions and files.list(parent) or {}) do
    local key = name:match "^(%x+)%.tree$"
    if key then discard(parent .. key) end
    if not key and name:find "%.tree$" then files.remove_tree(parent .. name) end
  end
end

---When closed, removes the copies of revisions and what was built in them. Only the logs stay.
---@param plan benchlua.Plan
---@return table
function builds.clearing(plan)
  return setmetatable({}, { __close = function() clear(plan) end })
end

---Makes a point's build unless it exists. After an interrupt, the build may still be missing.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@return string? failure
---@return boolean? # whether it had to be made
function builds.provide(plan, params)
  if not plan.build_axes then return nil end
  local dir = build.folder(plan, params)
  local known = settled(plan, dir)
  local record = known or make_in_turn(plan, params, dir)
  lfs.touch(dir .. ".json") -- `prune` takes this for the time of its last use
  if not (known or plan.rounds_are_jobs) then builds.prune(plan) end
  return record and record.failure, not known
end

return builds
