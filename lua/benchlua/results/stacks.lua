-- Reads the file of the `stacks` collector, whose format docs/stacks.md describes.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local json = require "benchlua.base.json"
local shapes = require "benchlua.results.shapes"
local tables = require "benchlua.base.tables"

local stacks = {}

---@class benchlua.Frame
---@field name string?
---@field library string?
---@field start number?
---@field site number?
---@field file string?
---@field line number?
---@field inlined boolean?
---@field calls string?

---@class benchlua.Stack
---@field frames benchlua.Frame[] the innermost first
---@field state "running"|"blocked"
---@field call string? the system call that it is in
---@field wait ("futex"|"disk"|"kernel"|"asleep")?
---@field mutex boolean?
---@field spins boolean?
---@field cut boolean?

---@class benchlua.SampledThread
---@field name string?
---@field program string?
---@field pid number
---@field tid number
---@field rank number?

---@class benchlua.Recording
---@field stacks benchlua.Stack[]
---@field threads benchlua.SampledThread[]
---@field moments {t: number, changes: integer[]}[] `t` counts from the workload's start

local function take(recording, frames, entry)
  if entry.t then
    for index = 1, #entry.changes, 2 do
      local thread, stack = entry.changes[index], entry.changes[index + 1]
      fault.check(recording.threads[thread] and (stack == 0 or recording.stacks[stack]), "changes")
    end
    recording.moments[#recording.moments + 1] = entry
  elseif entry.frame then
    frames[entry.frame] = entry
  elseif entry.stack then
    entry.frames = tables.map(
      entry.frames,
      function(id) return fault.check(frames[id], "frames") end
    )
    recording.stacks[entry.stack] = entry
  elseif entry.thread then
    fault.check(entry.thread == #recording.threads + 1 and entry.pid and entry.tid, "thread")
    recording.threads[entry.thread] = entry
  end
  recording.started = entry.started or recording.started
end

---@param path string
---@return benchlua.Recording?
---@return string? problem
function stacks.read(path)
  local file <close>, problem = core.open(path, "r")
  if not file then return nil, problem end
  local recording, frames, number = { stacks = {}, threads = {}, moments = {} }, {}, 0
  for line in file:lines "L" do
    number = number + 1
    local entry = json.decode(line)
    if not entry and line:sub(-1) ~= "\n" then break end -- the collector was cut short
    if line:find "%S" and (shapes.stacks(entry) or not pcall(take, recording, frames, entry)) then
      return nil, ("line %d of %s is damaged"):format(number, path:match "[^/]*$")
    end
  end
  for _, moment in ipairs(recording.moments) do
    moment.t = moment.t - (recording.started or 0)
  end
  return recording
end

return stacks
