-- Each system call that can block or move much data, with and without timeouts and ignored signals,
-- under each source of samples. CALLS=recv picks by a Lua pattern, and CELL=2 gives each 2 seconds.
-- SOURCE=ptrace tries only that one.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local calls = require "tests.support.calls"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"

local SECONDS, WANTED = tonumber(os.getenv "CELL") or 0.6, os.getenv "CALLS"

-- From far more often than the collector samples, to as rarely.
local PAUSES = { 0.001, 0.004, 0.001, 0.03 }

-- A socket's timeout counts only the time asleep, so a trickle of data makes it late by itself.
local function growth(cell, late)
  local alone = 0
  for _ = 1, late > 20 and 5 or 0 do
    alone = math.max(alone, calls.sample(nil, cell, SECONDS).late)
  end
  return late - alone
end

math.randomseed(1)
for _, source in ipairs(os.getenv "SOURCE" and { os.getenv "SOURCE" } or stacks.SOURCES) do
  local moments, frames, wrong, disturbed, latest = 0, 0, 0, 0, 0
  for index, cell in ipairs(calls.matrix()) do
    local name = table.concat(cell, " ")
    if name:find(WANTED or "") then
      local sampler <close> = bench.sampler { perf = source == "perf" }
      local seen = calls.sample(sampler, cell, SECONDS, PAUSES[index % #PAUSES + 1])
      sampler:close()
      moments, frames, latest =
        moments + seen.moments, frames + seen.frames, math.max(latest, growth(cell, seen.late or 0))
      wrong, disturbed = wrong + (seen.late and 0 or 1), disturbed + sampler.disturbed
      if not seen.late or seen.late > 20 or sampler.disturbed > 0 then
        io.write(("%s: disturbed %d, %s"):format(name, sampler.disturbed, seen.output))
      end
      sandbox.clean()
    end
  end
  figures.title("System calls, sampled by " .. source)
  figures.row("samples", moments, { at_least = not WANTED and 10000 or nil })
  figures.row("new stacks of running threads among them", frames)
  figures.row("programs in which a call returned what it does not alone", wrong, { at_most = 0 })
  figures.row("the most by which a timeout grew, ms", latest, { at_most = 20 })
  figures.row("disturbances that the sampler owned up to", disturbed, { aim = 0 })
end
figures.finish()
