local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("the example #slow", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function run(environment, name, arguments)
    return exits(
      0,
      box:sh(
        ("%s benchlua '%s/scripts/%s.lua' %s"):format(
          environment,
          sandbox.root,
          name,
          arguments or ""
        )
      )
    )
  end

  it("xz.lua sweeps xz over threads and load, and removes its data", function()
    local result = run("TMPDIR=$PWD XZ_MEGABYTES=0.5", "xz", "threads=1,2 --runs 1 --out out")
    assert.matches("\nload +1 +2 +use.*\n +0 .*\n +30 .*Report: out/report.html", result.out)
    assert.equal(4, #box:runs())
    assert.is_true(box:exists "out/runs/0004/threads.csv")
    assert.equal("out\n", box:sh("ls").out)
  end)

  it("blur.lua samples the serial compression, and removes its picture", function()
    run("TMPDIR=$PWD BLUR_PIXELS=600", "blur", "threads=1,2 --runs 1 --explain --out out")
    has(box:sh("cat out/explain/runs/*/stacks.folded").out, ";deflate;")
    assert.equal("out\n", box:sh("ls").out)
  end)

  it("mpi.lua gets the same answer from any number of ranks", function()
    run("STENCIL_SIZE=31 STENCIL_STEPS=200", "mpi", "ranks=1,3 --runs 1 --out out")
    local runs = box:runs()
    assert.is_true(runs[1].metrics.heat > 31 * 31 * 20)
    assert.near(runs[1].metrics.heat, runs[2].metrics.heat, 0.002)
  end)

  it("hybrid.lua gets the same answer from every mix of ranks and threads", function()
    local arguments = "ranks=1,2 threads=1,2 --runs 1 --out out --verbose"
    local result = run("STENCIL_SIZE=31 STENCIL_STEPS=200", "hybrid", arguments)
    local mixes = {}
    for _, each in ipairs(box:runs()) do
      mixes[each.params.ranks .. "x" .. each.params.threads] = true
      assert.near(box:runs()[1].metrics.heat, each.metrics.heat, 0.002)
    end
    assert.is_true(mixes["1x1"] and mixes["1x2"] and mixes["2x1"])
    local command = box:json("out/summary.json").choice[1].command
    has(result.out, command)
    has(exits(0, box:sh(command)).out, "solved in")
  end)

  for _, case in ipairs {
    { "redis", "clients=8" },
    { "postgres", "clients=2 sync=on" },
    { "postgres", "clients=1 sync=off", ", under another user #root" },
    { "nginx", "workers=2" },
  } do
    local name, arguments, more = table.unpack(case)
    it(name .. ".lua measures its server, and leaves nothing behind" .. (more or ""), function()
      local settings =
        "REDIS_REQUESTS=2000 PGBENCH_SECONDS=1 PGBENCH_SCALE=1 WRK_SECONDS=1 NGINX_PORT=%d"
      exits(0, box:sh "chmod 755 .") -- for the user that root runs PostgreSQL as
      run(
        "TMPDIR=$PWD " .. settings:format(servers.free_port()),
        name,
        arguments .. " --runs 1 --out out"
      )
      local first = box:runs()[1]
      assert.is_true((first.metrics.rps or first.metrics.tps) > 0)
      assert.is_true(first.server.user + first.server.sys > 0)
      lacks(box:read "out/runs/0001/stdout", "Non-2xx")
      if name == "postgres" then has(box:read "out/runs/0001/stdout", "builtin: simple update") end
      assert.equal("out\n", box:sh("ls").out)
      assert.same({}, servers.survivors(box))
    end)
  end

  it(
    "redis.lua adds up the rates of several clients on a larger machine, and has no --threads",
    function()
      local source = box:read(sandbox.root .. "/scripts/redis.lua")
      box:write(
        "x.lua",
        (
          source
            :gsub("local half = [^\n]*", "local half = 5")
            :gsub("\nlocal server_cpus.-\n\n", "\nlocal server_cpus, client_cpus = cpus, cpus\n\n")
        )
      )
      exits(
        0,
        box:sh "TMPDIR=$PWD REDIS_REQUESTS=2000 benchlua x.lua threads=1 clients=8 --runs 1 --out out"
      )
      local first, rates, sum = box:runs()[1], 0, 0
      for rate in box:read("out/runs/0001/stdout"):gmatch '"SET","([%d.]+)"' do
        rates, sum = rates + 1, sum + tonumber(rate)
      end
      assert.equal(4, rates)
      assert.near(sum, first.metrics.rps, 0.1)
      has(first.command, "-c 2 ")
      lacks(first.command, "--threads")
    end
  )

  it("lammps.lua and gromacs.lua take the user's input, and stop their runs", function()
    local lammps = run("LAMMPS_INPUT='my melt' LAMMPS_STEPS=1e6", "lammps", "--dry-run").out
    has(lammps, "lmp -in 'my melt'")
    has(lammps, "stopped once")
    has(run("GROMACS_TPR=a.tpr", "gromacs", "--dry-run").out, "maximize    progress.rate")
  end)

  it("tune-*.lua search among eight knobs or more", function()
    has(run("", "tune-x265", "--dry-run").out, "a search among 110592 combinations")
    has(run("", "tune-gcc", "--dry-run").out, "a search among 4032 combinations")
    has(run("", "tune-postgres", "--dry-run").out, "a search among 23328 combinations")
  end)

  it("classic.lua leaves the files of its three collectors", function()
    local dir = run("CLASSIC_SECONDS=0.5", "classic").out:match "are in (.*)\n"
    has(box:read(dir .. "/date.out"), os.date "%Y")
    has(box:read(dir .. "/vmstat.out"), "swpd")
    has(box:read(dir .. "/meminfo.1"), "MemTotal")
  end)

  it("load.lua records each neighbor's load", function()
    run("LOAD_MEGABYTES=4", "load", "--runs 1 --out out")
    assert.equal(5, #box:runs())
    for _, each in ipairs(box:runs()) do
      assert.equal(each.params.load, each.load.target)
    end
  end)
end)
