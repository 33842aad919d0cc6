-- Notices that a program was rebuilt, since runs of two builds cannot be compared.

local build = require "benchlua.plan.build"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local ledgers = require "benchlua.store.ledger"
local point = require "benchlua.model.point"
local program_files = require "benchlua.host.command.program_files"
local programs = require "benchlua.host.command.programs"
local screen = require "benchlua.base.screen"
local surroundings = require "benchlua.host.command.surroundings"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local rebuilt = {}

local CHUNK = 1 << 20

---A larger file is judged by its start and its size. A linker puts the build id near the start.
local MOST_CHUNKS = 256

---A file that has changed this often between runs is made by the experiment's own commands.
local CHANGES_OF_AN_OUTPUT = 2

local PREFIX, SOURCE, OUTPUT = "program:", "source:", "output"

local REFUSAL = "%s has changed since the stored runs, so new runs cannot be compared with them. "
  .. "Put the old one back, or start a new experiment. To mix the two builds regardless, "
  .. "give `benchlua resume` the flag --allow-rebuilt"

local MIXED = "%s has changed since the first runs, so this folder holds runs of two builds"

local function digest_of(path)
  local file <close> = io.open(path, "rb")
  if not file then return nil end
  local digest = 0
  for _ = 1, MOST_CHUNKS do
    local chunk = file:read(CHUNK)
    if not chunk then break end
    digest = core.digest(chunk, digest)
  end
  return ("%016x-%d"):format(digest, file:seek "end")
end

---@class benchlua.RebuildGuard
---@field digest_of fun(path: string): string?
---@field private plan benchlua.Plan
---@field private ledger benchlua.Ledger
---@field private policy benchlua.RebuildPolicy
---@field private seen table<string, table> each file's `path`, `stamp`, `changes` and `differs`
---@field private files_of table<string, table<string, string>> by command
---@field private libraries table<string, string[]>
local Guard = { digest_of = digest_of }
Guard.__index = Guard

---@class benchlua.RebuildPolicy
---@field may_mix boolean? warn of another build, and do not refuse it
---@field adopts boolean? the present build is the folder's from now on

---@private
function Guard:store(name, value)
  self.ledger:update(function() self.ledger:put(PREFIX .. name, value) end)
end

---A file under builds/ is exempt, because `build` keeps its own records and may make it again.
---@private
function Guard:is_built(path) return files.is_inside(path, self.ledger.root .. "/builds") end

---Compares a file with the ledger, the first time that this benchlua meets it.
---@private
function Guard:meet(name, path)
  if self.seen[name] or self:is_built(path) then return end
  -- The nodes of a cluster may have different system libraries.
  if self.plan.rounds_are_jobs and program_files.is_system(path) then return end
  local stored, stamp = self.ledger.entries[PREFIX .. name], core.stamp(path)
  local digest = stamp and stored ~= OUTPUT and digest_of(path)
  if not digest then return end
  local differs = stored and stored ~= digest
  if differs and not self.policy.may_mix then fault.raise(REFUSAL, text.line(path)) end
  if not stored or differs and self.policy.adopts then self:store(name, digest) end
  self.seen[name] = { path = path, stamp = stamp, digest = digest, changes = 0, differs = differs }
end

---A file that changes once and then stays the same has been rebuilt, unless `prepare` may have made
---it.
---@private
function Guard:follow(name, path, file)
  local stamp = core.stamp(path)
  if stamp ~= file.stamp then
    -- The first `prepare` may have rebuilt a file that `check_stored` saw, so it is compared again.
    if not file.has_run then
      self.seen[name] = nil
      return self:meet(name, path)
    end
    file.stamp, file.changes, file.is_unchecked = stamp, file.changes + 1, not self.plan.prepare
    if file.changes == CHANGES_OF_AN_OUTPUT then self:store(name, OUTPUT) end
  elseif file.is_unchecked and file.changes < CHANGES_OF_AN_OUTPUT then
    file.is_unchecked, file.differs = false, digest_of(path) ~= file.digest
  end
end

---Raises if a program has changed since the stored runs.
function Guard:check_stored()
  local ledger = self.ledger
  for _, key in ipairs(ledger:update(function() return tables.keys(ledger.entries) end)) do
    local name = key:match("^" .. PREFIX .. "(.*)")
    local path = name and (name:find "^/" and name or program_files.on_path(name))
    if path then self:meet(name, path) end
  end
end

---Raises, or only warns if builds may be mixed.
---@param path string a source that is not as it was for the stored runs
function Guard:object_to(path)
  if not self.policy.may_mix then fault.raise(REFUSAL, text.line(path)) end
  screen.warn(MIXED:format(path))
end

---A file that a build has read must be as it was for the earlier builds.
---@private
function Guard:check_source(path, is_output)
  local key, digest = SOURCE .. path, is_output and OUTPUT or digest_of(path)
  self.ledger:update(function()
    local stored = self.ledger.entries[key]
    if not digest or stored == digest or stored == OUTPUT then return end
    if stored and not is_output then
      self:object_to(path)
      if not self.policy.adopts then return end
    end
    self.ledger:put(key, digest)
  end)
end

---Calls `make`, and raises if a source that the build's command names has been edited since an
---earlier build. Programs that the build writes outside {build} are exempt from later checks.
---@param params benchlua.Params
---@param make function
---@return any # what that returns
function Guard:around_build(params, make, ...)
  if self.plan.revisions then return make(...) end -- its sources are those of a copy
  local stamps = {}
  local command = template.command(self.plan.build, build.spelled(self.plan, params))
  for _, word in ipairs(programs.words(command)) do
    local path = not word:find "\0" and files.absolute(word)
    if path and not self:is_built(path) then stamps[path] = core.stamp(path) or false end
  end
  local result = make(...)
  for path, stamp in pairs(stamps) do
    local now = core.stamp(path)
    if now then self:check_source(path, now ~= stamp) end
  end
  for name, file in pairs(self.plan.build_axes[1] and self.seen or {}) do
    if core.stamp(file.path) ~= file.stamp then
      self.seen[name] = nil
      self:store(name, OUTPUT)
    end
  end
  return result
end

local function server_launch(plan, params)
  local server = plan.server
  if not server or not server.command or type(server.command) == "function" then return nil end
  params = build.spelled(plan, params)
  local around = surroundings.at({ env = server.env, cwd = server.cwd }, params)
  return tables.merge(around, { command = template.command(server.command, params) })
end

---Call it just before a run. It raises if a program is not the one that the stored runs used.
---@param run benchlua.Run gets the warnings
---@param launch benchlua.Launch
function Guard:check(run, launch)
  local key = point.key(run.params) .. text.command(launch.command)
  if not self.files_of[key] then
    local server = server_launch(self.plan, run.params)
    self.files_of[key] = tables.merge(
      program_files.of(launch, self.libraries),
      server and program_files.of(server, self.libraries) or {}
    )
  end
  for name, path in pairs(self.files_of[key]) do
    self:meet(name, path)
    if self.seen[name] then self:follow(name, path, self.seen[name]) end
    local file = self.seen[name] or {}
    if file.differs then
      screen.warn(MIXED:format(path)) -- the warnings of an extra run are shown nowhere else
      table.insert(run.warnings, MIXED:format(path))
    end
    file.has_run = true
  end
end

---The user's own programs, if two folders have run the very same ones.
---@param old benchlua.Results
---@param new benchlua.Results
---@return string[] paths
function rebuilt.unchanged(old, new)
  if new.experiment.plan.build then return {} end -- the ledger does not hold what it builds
  local before, after, own = ledgers.read(old.dir), ledgers.read(new.dir), {}
  for _, key in ipairs(tables.keys(tables.merge(before, after))) do
    local name = key:match("^" .. PREFIX .. "(.*)")
    if name and (before[key] ~= after[key] or after[key] == OUTPUT) then return {} end
    if name and name:find "^/" and not program_files.is_system(name) then
      own[#own + 1] = files.from(name, new.experiment.script.cwd)
    end
  end
  return own
end

---@param plan benchlua.Plan with its ledger
---@param policy benchlua.RebuildPolicy
---@return benchlua.RebuildGuard
function rebuilt.new(plan, policy)
  local self =
    { plan = plan, ledger = plan.ledger, policy = policy, seen = {}, files_of = {}, libraries = {} }
  return setmetatable(self, Guard)
end

return rebuilt
