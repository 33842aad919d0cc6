local bench = require "benchlua"
local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local CLI = "redis-cli -s redis.sock "

local box

local function start(server, fields, arguments)
  return box:start_script(
    ("bench.experiment { server = { %s }, %s }"):format(server, fields),
    arguments
  )
end

local function experiment(...) return start(...):wait() end

local function client(command, fields)
  return ("command = %q, collectors = {}, %s"):format(command, fields or "runs = 1")
end

local function stdout(run) return box:read("out/" .. run.dir .. "/stdout") end

local function log_of(run) return box:read("out/runs/" .. run.server.started_in .. "/server.log") end

local function before_and_after_each()
  before_each(function() box = sandbox.new() end)
  after_each(function() assert.same({}, servers.survivors(box)) end)
end

describe("a server", function()
  before_and_after_each()

  it("outlives a client that kills its own supervisor", function()
    local fields = client("[ -e once ] || { touch once; kill -9 $PPID; }", "runs = 2")
    exits(1, experiment(servers.redis "", fields))
    local first, second = table.unpack(box:runs())
    assert.same(
      { "signaled", "ok", "0001" },
      { first.status, second.status, second.server.started_in }
    )
  end)

  it("is given to copy with its variables, folder and CPUs, but with no secret", function()
    local cpu = core.cpus()[1]
    local around = ('env = { N = "{n}", KEY = "hunter2" }, cwd = ".", cpus = "%d"'):format(cpu)
    local fields = client(CLI .. "ping", "runs = 1, sweep = { n = { 1 } }, choose = 'n'")
    local screen = exits(0, experiment(servers.redis "" .. around, fields)).out
    has(screen, ("server: (cd . && N=1 taskset -c %d "):format(cpu))
    has(screen, "The command also needs the script's values of KEY.")
    lacks(box:read "out/runs.jsonl" .. box:read "out/experiment.json", "hunter2")
  end)

  it("keeps its log when resume has checked for drift with it", function()
    exits(
      0,
      experiment(servers.redis "", client(CLI .. "ping {n}", "runs = 1, sweep = { n = { 1 } }"))
    )
    has(exits(0, box:sh "benchlua resume out n=2").err, "to check for drift")
    has(log_of(box:runs()[2]), "Redis")
  end)

  it("is started once for each setting in a round, and warm-up follows each start", function()
    local fields = "runs = 3, warmup = 2, sweep = { n = { 1, 2, 3 }, size = { 100, 200 } }"
    exits(
      0,
      experiment(
        servers.redis "--maxclients {size}",
        client(CLI .. "incr n; " .. CLI .. "config get maxclients # {n}", fields)
      )
    )
    local runs, served, starts = box:runs(), 0, {}
    assert.equal(18, #runs)
    for index, run in ipairs(runs) do
      local is_new = index == 1 or runs[index - 1].params.size ~= run.params.size
      served = is_new and 3 or served + 1
      assert.equal(("%d\nmaxclients\n%d\n"):format(served, run.params.size), stdout(run))
      starts[run.round] = starts[run.round] or {}
      starts[run.round][run.server.started_in] = true
      has(log_of(run), "ready to accept connections")
    end
    for _, of_round in ipairs(starts) do
      assert.equal(2, #tables.keys(of_round))
    end
  end)

  it("is started again for a parameter in its configuration, environment or function", function()
    local result = experiment(
      [[command = function(p) return "exec redis-server {config} --hz $HZ --databases " .. p.c end,
        config = "port 0\nunixsocket redis.sock\nsave ''\nmaxclients {a}\n", env = { HZ = "{b}" },
        ready = "redis-cli -s redis.sock ping"]],
      client(
        "for key in maxclients hz databases; do "
          .. CLI
          .. "config get $key | tail -n 1; done # {d}",
        "runs = 1, sweep = { a = { 50, 60 }, b = { 7, 8 }, c = { 2, 3 }, d = { 1, 2 } }"
      )
    )
    lacks(exits(0, result).err, "used nowhere")
    assert.same({ "a", "b", "c" }, box:json("out/experiment.json").plan.restart_axes)
    for _, run in ipairs(box:runs()) do
      assert.equal(("%d\n%d\n%d\n"):format(run.params.a, run.params.b, run.params.c), stdout(run))
      has(
        box:read("out/runs/" .. run.server.started_in .. "/server.conf"),
        "maxclients " .. run.params.a
      )
    end
  end)

  it("takes a folder, CPUs, a place for its configuration and a function as `ready`", function()
    local cpu = core.cpus()[#core.cpus()]
    exits(0, box:sh "mkdir 'café au lait'")
    local server = [[command = "redis-server ./my.conf", cwd = "café au lait", cpus = { %d },
      config = "port 0\nunixsocket ../redis.sock\nsave ''\npidfile ../pid", write_config_to = "my.conf",
      ready = function() return require("lfs").attributes "redis.sock" end]]
    exits(
      0,
      experiment(
        server:format(cpu),
        client(CLI .. "ping; grep Cpus_allowed_list /proc/$(cat pid)/status")
      )
    )
    assert.equal(("PONG\nCpus_allowed_list:\t%d\n"):format(cpu), stdout(box:runs()[1]))
    assert.equal(tostring(cpu), box:runs()[1].server.cpus)
  end)

  it("answers the hooks around a run", function()
    local hooks = ("runs = 1, prepare = %q, conclude = %q"):format(
      CLI .. "set k v",
      CLI .. "get k > kept"
    )
    exits(0, experiment(servers.redis(), client("true", hooks)))
    assert.equal("v\n", box:read "kept")
  end)

  it("that is a daemon is measured, and stopped", function()
    local spin = CLI .. [[eval "for i = 1, 2e7 do end" 0]]
    local fields = client(spin, "runs = 2, grace = 600")
    exits(0, experiment(servers.redis "--daemonize yes --pidfile pid", fields))
    local first, second = table.unpack(box:runs())
    assert.equal(first.server.started_in, second.server.started_in)
    assert.is_true(second.server.user + second.server.sys > 0.02)
    assert.is_false(box:exists "pid") -- it had the time to clean up
  end)

  it("gets SIGINT, and then SIGTERM", function()
    local server = [[ready = "test -e up", grace = 3, command =
      "trap 'echo INT' INT; trap 'echo TERM; exit' TERM; touch up; while :; do sleep 0.01; done"]]
    exits(0, experiment(server, client "true"))
    assert.matches("^INT\n.*TERM\n$", log_of(box:runs()[1]))
  end)

  for signal, status in pairs { INT = 130, KILL = 137 } do
    it("is gone after SIG" .. signal .. " to benchlua, and the experiment goes on", function()
      local waits = client("test -e seen || { touch seen; sleep 600; }")
      local job = start(servers.redis "--daemonize yes --pidfile pid", waits)
      box:await "seen"
      job:signal(signal)
      exits(status, job:wait())
      sandbox.wait_for("the server to end", function() return not next(servers.survivors(box)) end)
      exits(0, box:sh "benchlua resume out")
    end)
  end

  it(
    "that dies fails that run, even if the client would wait, and is started for the next",
    function()
      local kills = "test -e seen || { touch seen; kill -KILL $(cat pid); sleep 600; }; "
        .. CLI
        .. "ping"
      local result = exits(1, experiment(servers.redis "--pidfile pid", client(kills, "runs = 2")))
      has(result.err, "the server ended during the run (killed by SIGKILL). Its output ends:")
      local first, second = table.unpack(box:runs())
      assert.same({ "failed", "ok", "PONG\n" }, { first.status, second.status, stdout(second) })
    end
  )

  it("is shown by --dry-run, and not started", function()
    local fields = client("true", "sweep = { n = { 3 } }")
    local result = experiment("command = 'touch started-{n}', ready = 'false'", fields, "--dry-run")
    assert.matches("server +touch started%-3", exits(0, result).out)
    assert.is_false(box:exists "started-3")
  end)
end)

describe("no client runs when the server", function()
  before_and_after_each()

  local function fails(status, server, ...)
    local result = exits(status, experiment(server, client("touch ran", "runs = 3")))
    for _, part in ipairs { ... } do
      has(result.err, part)
    end
    assert.is_false(box:exists "ran")
  end

  it(
    "exits at once",
    function()
      fails(
        1,
        servers.redis "--no-such-option 1",
        "before it was ready (exit status 1)",
        "| Bad directive"
      )
    end
  )

  it(
    "exits with 0",
    function() fails(1, "command = 'true', ready = 'false'", "printed nothing") end
  )

  it(
    "is missing",
    function()
      fails(1, "command = { 'no-such-server' }, ready = 'false'", "cannot run no-such-server")
    end
  )

  it("finds its port taken", function()
    local options = { "--bind", "127.0.0.1", "--port", tostring(servers.free_port()) }
    local log = box:path "other.log"
    local _ <close> =
      bench.spawn(tables.append({ "redis-server", "--save", "", stdout = log }, options))
    sandbox.wait_for("the other", function() return box:read(log):find "Ready to accept" end)
    fails(1, servers.redis(table.concat(options, " ")), "Address already in use")
  end)

  it("never gets ready", function()
    -- The first question comes before the server is started.
    local server =
      [[command = "echo loading; touch said; sleep 600", timeout = 1, ready = function()
      while was_asked and not bench.read "said" do bench.sleep(0.01) end
      was_asked = true
      return false
    end]]
    fails(1, server, "not ready after 1 s (`ready`: it returned false)", "| loading")
  end)

  it(
    "has a `ready` that hangs",
    function()
      fails(1, [[command = "sleep 600", ready = "sleep 600", timeout = 0.2]], "it did not end")
    end
  )

  it(
    "has a `ready` that cannot be run",
    function()
      fails(
        2,
        [[command = "sleep 600", ready = "no-such-probe"]],
        "`ready` cannot be run: exit status 12",
        "no-such-probe"
      )
    end
  )

  it(
    "is ready before it starts",
    function()
      fails(2, [[command = "touch ran", ready = "true"]], "something else would be measured")
    end
  )

  for fields, message in pairs {
    [""] = "it needs a `command`, or the `pid`",
    ["command = 'a'"] = "it needs `ready`",
    ["comand = 'a'"] = "did you mean 'command'",
    ["command = 'a', ready = 'b', config = 'c'"] = "write {config} in the command",
    ["command = 'a', ready = 'b', write_config_to = 'c'"] = "needs `config`",
    ["command = 'a', ready = 'b', cpus = '8000'"] = "server: cpus: CPU 8000",
    ["command = 'a', ready = 'b', cwd = 'nowhere'"] = "there is no folder nowhere",
    ["command = function() end, ready = 'b'"] = "server: command: expected a command",
    ["pid = 99999999"] = "there is no process 99999999",
    ["pid = 'redis'"] = "expected a process id",
    ["command = 'a', pid = " .. core.pid] = "cannot be combined with `pid`",
  } do
    it("is { " .. fields:gsub("%d+$", "N") .. " }", function()
      fails(2, fields, message)
      assert.is_false(box:exists "out")
    end)
  end

  it("fails at one setting, which it tries once a round, and the others go on", function()
    local server =
      servers.redis "--hz {hz}":gsub('"redis%-server', '"echo {hz} >> starts; exec redis-server')
    local fields = "runs = 2, sweep = { hz = { 10, 'fast' }, n = { 1, 2 } }"
    exits(1, experiment(server, client("echo {hz} {n} >> ran", fields)))
    lacks(box:read "ran", "fast")
    assert.equal(2, select(2, box:read("starts"):gsub("fast", "")))
    for _, run in ipairs(box:runs()) do
      assert.equal(run.params.hz == 10 and "ok" or "not-started", run.status)
    end
  end)
end)

describe("a server that runs already", function()
  before_and_after_each()

  local function redis()
    return bench.spawn {
      command = "redis-server --port 0 --unixsocket redis.sock --save '' > /dev/null",
      cwd = box.dir,
    }
  end

  local function by_pid(server) return ("pid = %d, ready = %q"):format(server.pid, CLI .. "ping") end

  it("is measured over each run alone, and left running", function()
    local server <close> = redis()
    local spins_once = "test -e spun && exec seen threads 3; touch spun; "
      .. CLI
      .. [[eval "for i = 1, 3e7 do end" 0]]
    exits(0, experiment(by_pid(server), ("runs = 2, command = %q"):format(spins_once)))
    local busy, idle = table.unpack(box:runs())
    local spun = busy.server.user + busy.server.sys
    local rest = core.process_time(server.pid) - spun + 1e-4
    assert.is_true(spun > 0.03 and idle.server.user + idle.server.sys <= rest)
    assert.is_true(idle.metrics["server/threads.running"] * idle.wall <= rest)
    assert.is_true(server:alive())
  end)

  it("is stopped, with `ptrace`, only from a process that outlasts a killed benchlua", function()
    local server <close> = redis()
    local fields =
      'runs = 1, ptrace = true, collectors = { "stacks" }, command = "touch seen; sleep 600"'
    local job = start(by_pid(server), fields)
    box:await "seen"
    assert.is_true(box:exists "out/runs/0001/server/sampler.log")
    job:signal "KILL"
    exits(137, job:wait())
    sandbox.wait_for("the sampler to end", function() return not next(box:processes()) end)
    assert.equal("PONG\n", box:sh(CLI .. "ping").out)
  end)

  it("ends the experiment when it dies", function()
    local server <close> = redis()
    local result = experiment(by_pid(server), client(CLI .. "shutdown; sleep 600", "runs = 3"))
    has(exits(1, result).err, "(redis-server), ended during the run")
    assert.same({ "failed" }, tables.map(box:runs(), function(run) return run.status end))
  end)

  it("is not taken for a later process with its pid", function()
    local server <close> = redis()
    exits(0, experiment(by_pid(server), client "true"))
    box:write(
      "out/experiment.json",
      (box:read("out/experiment.json"):gsub('"born":%s*%d+', '"born":1'))
    )
    has(exits(2, box:sh "benchlua explain out").err, "server")
  end)
end)
