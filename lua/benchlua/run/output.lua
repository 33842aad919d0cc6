-- The files that take a workload's output. Files and not pipes, so that nothing has to read along.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local screen = require "benchlua.base.screen"

local output = {}

---@class benchlua.Output
---@field stdout file*
---@field stderr file*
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

function Output:__close()
  self:show()
  for reader in pairs(self.followed) do
    reader:close()
  end
  self.stdout:close()
  self.stderr:close()
end

---@param paths {stdout: string, stderr: string}
---@param shown boolean?
---@return benchlua.Output
function output.open(paths, shown)
  local self = { followed = {} }
  for _, name in ipairs { "stdout", "stderr" } do
    self[name] = fault.check(core.open(paths[name], "a"))
    if shown then self.followed[fault.check(core.open(paths[name], "r"))] = io[name] end
  end
  return setmetatable(self, Output)
end

return output
