local bench = require "benchlua"
local core = require "benchlua.core"
local planning = require "benchlua.plan"
local preview = require "benchlua.plan.preview"
local programs = require "benchlua.host.command.programs"
local runner = require "benchlua.run.runner"
local sandbox = require "tests.support.sandbox"
local stored_plan = require "benchlua.plan.stored"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"
local wrap = require "benchlua.run.workload.wrap"

local COMMAND = require "benchlua.run.workload.command"
local SCRIPT = { name = "x.lua" }

local function run_once(kinds, command)
  local box = sandbox.new()
  local given =
    { command = command, collectors = { bench.collector("threads", { interval = 0.02 }) } }
  local executor <close> = runner.new(planning.make(given, SCRIPT, { kinds = kinds }))
  return executor:run(runner.attempt({ params = {} }, box.dir)), box
end

local function scope_of(pid, name)
  local function find()
    return function() return core.pids(pid) end
  end
  return { name = name, run = { find = find, cpus = core.cpus() } }
end

describe("a new kind of workload needs nothing of run/ or collect/:", function()
  it("a second side beside the command, as a server is", function()
    local server <close> = bench.spawn { "sleep", "600" }
    local function new(_, inner)
      local workload = wrap(inner)
      function workload.prepare(_, ...)
        return tables.append(inner:prepare(...), { scope_of(server.pid, "server") })
      end
      return workload
    end
    local run, box = run_once(
      { COMMAND, { new = new } },
      { sandbox.workload "seen", "threads", "2" }
    )
    assert.same({ "sleep" }, run.collectors["server/threads"].details.programs)
    assert.is_true(tables.set(run.collectors.threads.details.programs).seen)
    assert.is_nil(tables.set(run.collectors.threads.details.programs).sleep)
    assert.equal(1, run.metrics["server/threads.count"])
    assert.is_true(box:exists "server/threads.csv")
  end)

  it("a field of its own, which is checked, stored and shown in the preview", function()
    local kind = {
      fields = { device = values.integer(0, 7) },
      stored = function(plan) return { device = plan.device } end,
      describe = function(plan) return "device", "number " .. plan.device end,
      new = function(_, inner) return inner end,
    }
    local platform = { kinds = { COMMAND, kind } }
    local plan = planning.make({ command = "true", device = 3 }, SCRIPT, platform)
    assert.equal(3, stored_plan(plan).device)
    sandbox.has(preview.render(plan), "device      number 3")
    local _, problem = pcall(planning.make, { command = "true", device = 8 }, SCRIPT, platform)
    sandbox.has(tostring(problem), "a whole number from 0 to 7")
  end)

  it("a process that runs already, and is not stopped", function()
    local other <close> = bench.spawn { "sleep", "600" }
    local watched = { stop = function() end, close = function() end }
    function watched.prepare() return { scope_of(other.pid) } end
    function watched:start() self.started = core.now() end
    function watched.wait() return true end
    function watched:usage() return { started = self.started, wall = 0.2 } end
    function watched.finish(_, run) run.status = "ok" end
    local run = run_once({ { new = function() return watched end } })
    assert.equal("ok", run.status)
    assert.same({ "sleep" }, run.collectors.threads.details.programs)
    assert.is_true(other:alive())
  end)

  it("a thread's time before the run is not the run's", function()
    local other <close> = bench.spawn { "sha256sum", "/dev/zero" }
    sandbox.wait_for("some work", function() return core.process_time(other.pid) > 0.1 end)
    os.execute("kill -STOP " .. other.pid)
    sandbox.await_state(other.pid, "T")
    local function new(_, inner)
      local workload = wrap(inner)
      function workload.prepare(_, ...)
        return tables.append(inner:prepare(...), { scope_of(other.pid, "old") })
      end
      return workload
    end
    local run = run_once({ COMMAND, { new = new } }, { "true" })
    assert.equal(0, run.metrics["old/threads.running"])
    assert.equal(0, run.metrics["old/threads.queued"])
  end)
end)

describe("the programs of a command", function()
  for command, expected in pairs {
    ["srun -n2 ./a"] = { "srun" },
    ["grep srun log; sleep 0.4"] = { "grep", "sleep" },
    ["OMP_NUM_THREADS=4 env -i A=b timeout 10 /usr/bin/srun a"] = { "srun" },
    ["cd x && sh -c 'a | srun b' 2>&1 # srun; c"] = { "cd", "a", "srun" },
    ["echo 'a; srun b'"] = { "echo" },
    ["'/my tools/solver' in"] = { "solver" },
  } do
    it(command, function() assert.same(expected, programs.of(command)) end)
  end

  it(
    "are the first word of a list",
    function() assert.same({ "srun" }, programs.of { "nice", "srun", "a; b" }) end
  )
end)
