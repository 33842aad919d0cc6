-- Starts and ends `benchlua watch` in a sandbox.

local bench = require "benchlua"
local sandbox = require "tests.support.sandbox"

local watching = {}

-- Returns the job once it samples.
function watching.start(box, pids, out, flags, launcher)
  local job = box:start(
    ("exec %s benchlua watch %s --out %s %s"):format(launcher or "", pids, out, flags or "")
  )
  box:await(out .. "/runs/0001/threads.csv")
  return job
end

-- Watches for a random moment, sends the signal, and waits until nothing of benchlua is left.
function watching.end_by(box, pid, signal, ...)
  local job = watching.start(box, pid, "out" .. #box.jobs, ...)
  bench.sleep(0.05 + 0.1 * math.random())
  job:signal(signal)
  local result = job:wait()
  sandbox.wait_for("the sampler to end", function() return not next(box:processes()) end)
  return result
end

return watching
