-- Where a workload's output goes. By default to files, so that nothing has to read along.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local process = require "benchlua.command.process"
local screen = require "benchlua.base.screen"

local output = {}

local MUCH = 64 << 20
local TOO_MUCH = "the runs have printed over 64 MiB, and writing that to the results folder is part "
  .. 'of their time: `--output null` (in a script, `output = "null"`) discards it'

---@class benchlua.Output
---@field stdout file*? none is /dev/null
---@field stderr file*
---@field problem string? why the user's file cannot be written
---@field package kept {stdout: file*, stderr: file*} in the run's folder
---@field package diverted boolean
---@field package opened (file*|benchlua.Process)[] to close at the end, the last one first
---@field package followed table<file*, file*> a reader, and where to show what it reads
local Output = {}
Output.__index = Output

---Copies what is new to benchlua's own streams, if that was asked for.
function Output:show()
  for reader, stream in pairs(self.followed) do
    for chunk in reader:lines(1 << 16) do
      screen.status ""
      stream:write(chunk)
    end
    stream:flush()
  end
end

---Drops what is not to be kept of a run that has ended, and warns when the rest grows large.
---@param run benchlua.Run
---@param before integer? the bytes that earlier runs have left
---@return integer # the same with this run's
function Output:settle(run, before)
  if self.diverted and run.exit_code == 0 then core.truncate(self.kept.stderr, 0) end
  local total = (before or 0) + self.kept.stdout:seek "end" + self.kept.stderr:seek "end"
  if total > MUCH and not self.diverted then table.insert(run.warnings, TOO_MUCH) end
  return total
end

function Output:__close()
  self:show()
  for index = #self.opened, 1, -1 do
    local _ <close> = self.opened[index]
  end
end

local function own(self, thing, problem)
  table.insert(self.opened, fault.check(thing, problem))
  return thing
end

---@type table<string, fun(self: table, where: string)>
local DIVERSIONS = {
  null = function(self) self.stdout = nil end,
  pipe = function(self)
    local reading <close>, writing = core.pipe()
    fault.check(reading, writing)
    local reader =
      own(self, process.start { command = { "cat" }, stdin = reading, announce = true })
    self.stdout, self.problem = own(self, writing), reader.report.error and reader:outcome().error
  end,
  inherit = function(self)
    screen.status ""
    self.stdout, self.stderr = io.stdout, io.stderr
  end,
}

local function divert_to_file(self, path)
  local file, problem = io.open(path, "wb")
  self.stdout, self.problem = file and own(self, file), problem and "cannot write " .. problem
end

---@param paths {stdout: string, stderr: string}
---@param where string? "null", "pipe", "inherit" or a path; by default `paths`
---@param shown boolean?
---@return benchlua.Output
function output.open(paths, where, shown)
  local self = { kept = {}, opened = {}, followed = {}, diverted = where ~= nil }
  for _, name in ipairs { "stdout", "stderr" } do
    self.kept[name] = own(self, core.open(paths[name], "a"))
    self[name] = self.kept[name]
    if shown then self.followed[own(self, core.open(paths[name], "r"))] = io[name] end
  end
  if where then (DIVERSIONS[where] or divert_to_file)(self, where) end
  return setmetatable(self, Output)
end

return output
