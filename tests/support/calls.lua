-- Samples tests/workloads/calls.c, which checks its own system calls.

local bench = require "benchlua"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"

local calls = {}

local PROGRAM = sandbox.workload "calls"

-- Each cell is { call, timeout, signals }.
function calls.matrix()
  local cells, listing <close> = {}, assert(io.popen(PROGRAM))
  for line in listing:lines() do
    local call, timeouts = line:match "(%S+) (.*)"
    for timeout in timeouts:gmatch "%S+" do
      for _, signals in ipairs { "none", "own", "sibling" } do
        cells[#cells + 1] = { call, timeout, signals }
      end
    end
  end
  return cells
end

-- Samples it to its end, after pauses of up to `pause` seconds. Returns its `output`, the
-- milliseconds by which a timeout was `late`, the `moments`, and how many running threads were
-- seen with `frames` and `in_call`.
function calls.sample(sampler, cell, seconds, pause)
  local box, seen = sandbox.new(), { moments = 0, frames = 0, in_call = 0 }
  local command = { PROGRAM, cell[1], cell[2], cell[3], tostring(seconds) }
  local process <close> = bench.spawn { command = command, stdout = box:path "out", timeout = 60 }
  while sampler and process:alive() do
    seen.moments = seen.moments + 1
    for _, stack in ipairs(stacks.moment(sampler, { process.pid }, pause * math.random()).stacks) do
      if stack and stack.state == "running" and stack.sites ~= "" then
        seen.frames, seen.in_call = seen.frames + 1, seen.in_call + (stack.call and 1 or 0)
      end
    end
  end
  process:wait()
  seen.output = box:read "out"
  seen.late = tonumber(seen.output:match "^ok %d+ (%S+)\n$")
  return seen
end

return calls
