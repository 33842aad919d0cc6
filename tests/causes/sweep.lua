-- Runs one case at two counts, as a user would, with the extra runs that explain it.
--
-- A case has these fields:
--   name, cause         Its label. `also` is a second cause that is right too.
--   command, env, runs  As in an experiment. The command's {name}, if any, is the scale axis.
--   fields              Any others of the experiment.
--   counts, cpus        By default 1 and 2, on the first two CPUs.
--   needs               A program that must be there.
--   files, setup        Its inputs: file name -> text, and then a shell command.
--   quota, memory       The CPUs and MiB of a cgroup to run it in.
--   neighbors           How many other processes keep the second CPU busy, or those `beside`.
--   stranger            Another process takes 10% of each CPU.
--   guilty              The function to change.
--   clocks              The numbers in the program's output that measure the loss (see work.h).
--   depends_on_machine  On some machines the loss is not there.

local bottleneck_cases = require "tests.support.bottleneck_cases"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local json = require "benchlua.base.json"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local sweep = { verdict = "why" }

local CPUS = table.move(core.cpus(), 1, 2, 1, {})
local SCRIPT = [[
local bench = require "benchlua"
bench.experiment((require("benchlua.base.json").decode(bench.read "fields.json")))
]]

-- Starts `count` burners as processes of their own. Closing the result ends them.
function sweep.start_burners(box, count, percent, cpus)
  local jobs = {}
  for index = 1, count do
    jobs[index] = box:start(("exec benchlua burn %d -q --cpus %s"):format(percent, cpus))
  end
  return setmetatable({}, {
    __close = function()
      for _, job in ipairs(jobs) do
        assert(box:processes()[job.pid], "a burner ended early")
        job:signal "TERM"
        job:wait()
      end
    end,
  })
end

-- Makes the case's inputs and its cgroup. Returns a value to close, or nil and what is lacking.
function sweep.prepare(case, box)
  if case.needs and box:sh("command -v " .. case.needs).status ~= 0 then
    return nil, "no " .. case.needs
  end
  for name, content in pairs(case.files or {}) do
    box:write(name, content)
  end
  -- Without the sync, writing the inputs back to disk would disturb the first runs.
  local made = case.setup and box:sh(("set -e\n%s\nsync -f ."):format(case.setup))
  if made and made.status ~= 0 then return nil, "its setup failed: " .. made.err:sub(-300) end
  local limits = { kind = case.cause, quota = case.quota, memory = case.memory }
  return bottleneck_cases.prepare(limits, box)
end

-- Runs an experiment of these fields into `folder`. `launcher` goes before benchlua.
function sweep.experiment(fields, box, folder, launcher)
  box:write("x.lua", SCRIPT)
  box:write("fields.json", json.encode(tables.merge({ cpus = cpulist.format(CPUS) }, fields)))
  return box:sh(
    ("exec %sbenchlua x.lua --quiet --out %s"):format(launcher, text.shell_word(folder))
  )
end

-- Writes the results to `folder`, and returns how benchlua ended. `setting` is from `prepare`.
function sweep.run(case, box, setting, folder, launcher)
  local axis = case.command:match "{(%w+)}"
  local _ <close> = sweep.start_burners(box, case.neighbors or 0, 100, case.beside or CPUS[2])
  local _ <close> = sweep.start_burners(box, case.stranger and 1 or 0, 10, cpulist.format(CPUS))
  local fields = {
    name = case.name,
    command = setting.launcher .. case.command,
    env = case.env,
    sweep = axis and { [axis] = case.counts or { 1, 2 } },
    scale = axis,
    cpus = case.cpus,
    runs = case.runs or 3,
    explain = true,
    -- A program that hangs, as java-baskets now and then does in JDK 17's pool, is only one miss.
    timeout = box.patience / 3,
    on_failure = "stop",
  }
  return sweep.experiment(tables.merge(fields, case.fields or {}), box, folder, launcher)
end

return sweep
