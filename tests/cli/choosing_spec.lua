local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local RUN = "benchlua run --collect none --out out -r 1 "

-- It prints a time that falls with both parameters, and faster with the first.
local GRID = [[-L a 1,2,4 -L b 1,2,4 'echo took $((96 / {a} / {b} + {b} * {b})) s, {b} MB' ]]
local TOOK = [[--metric 'took=took (%d+) s' --minimize took ]]

local function flat(screen) return (screen:gsub("%s+", " ")) end

describe("one line", function()
  it("says after the first run that a collector has no such metric", function()
    local line = "benchlua run --out out -r 2 --minimize threads.cuont 'seen threads 2'"
    local said = sandbox.new():sh(line).err
    lacks(said, "run 2 gave no metric")
    has(said, "run 1 gave no metric 'threads.cuont' (did you mean 'threads.count'?)")
  end)

  it("takes a collector's file whose ending is in capitals", function()
    local box = sandbox.new()
    box:write("ONE.LUA", "return { poll = function() return { value = 1 } end }")
    exits(0, box:sh "benchlua run --out out -r 1 --collect ONE.LUA true")
    assert.is_true(box:runs()[1].collectors.ONE.samples > 0)
  end)

  it("names the folder in the command that goes on after the budget", function()
    local line =
      "benchlua run --collect none --out 'my out' --budget 0.1 -L threads 1,2 'sleep 600 # {threads}'"
    has(sandbox.new():sh(line).out, "Next, to go on: benchlua resume 'my out' --budget 10m")
  end)

  it("sweeps the points that --where keeps, and gives one answer by a metric", function()
    local box = sandbox.new()
    local flags = "--scale a,b --where 'a*b<=4' --export-json out.json"
    local result = exits(0, box:sh(RUN .. GRID .. TOOK .. flags))
    local summary, exported = box:json "out/summary.json", box:json "out.json"
    assert.same({ 6, 6, 6 }, { #box:runs(), #summary.points, #exported.results })
    assert.is_nil(exported.problems)
    assert.same({ a = 4, b = 1 }, summary.choice[1].params)
    assert.equal("took 25 s, 1 MB\n", box:sh(summary.choice[1].command).out)
    has(flat(result.out), "Use a = 4 and b = 1")
    has(box:read "out/summary.csv", "core_hours")
    lacks(exits(0, box:sh "benchlua resume out; benchlua compare out out").err, "lacks")
    assert.equal(6, #box:runs())
  end)

  it("prints the same experiment as a script, and as a plan", function()
    local box = sandbox.new()
    local line = "benchlua run -L c x,y -L d 1,2 --scale 'a, b' --choose c --where 'a*b<=4' --weak "
      .. "--min-efficiency 70% --budget 10m --precision 0.05 "
      .. GRID
      .. TOOK
    local plan = exits(0, box:sh(line .. "--dry-run")).out
    for _, part in ipairs {
      "24 points",
      "where a*b<=4 count a × b choose c answers one for each d efficiency at least 70% scaling weak",
      "5.0%",
      "10 min",
      "minimize took",
    } do
      has(flat(plan), part)
    end
    assert.equal(
      plan,
      exits(0, box:sh(line .. "--print-script > x.lua; benchlua x.lua --dry-run")).out
    )
  end)

  for _, case in ipairs {
    { "--where 'a>9'", "where: 'a>9' keeps no point" },
    { "--where 'a*'", "is not a whole expression" },
    { "--where 'a>1) or (b>1'", "is not a whole expression" },
    { "--where 'a>1, b>1'", "is not a whole expression" },
    { "--where 'a*b'", "it gives 1, not true or false" },
    { "--where 'a=1'", "write == to compare" },
    { "--where '{a}>1'", "with no braces" },
    { "--where 'size>1'", "there is no parameter 'size'" },
    { "--where 'a//0>1'", "at a 1, b 1: attempt to" },
    { [[--where 'a<"x"']], "attempt to compare number with string" },
    { [[--where 'os.execute("touch ran")']], "there is no parameter 'os.execute'" },
    { "--where '(function() while true do end end)()'", "there is no parameter 'function'" },
    { [[--where '("x"):rep(1e9)']], "':' is not allowed in an expression" },
    { "--where ''", "where: expected some text" },
    { "--scale a,c", "scale: there is no axis 'c'" },
    { "--scale a,a", "'a' is listed twice" },
    { "--choose c", "choose: there is no axis 'c'" },
    { "--weak", "weak: it needs an axis that counts workers" },
    { "--scale a --min-efficiency 150%", "min_efficiency: expected a percent" },
    { "--scale a --min-efficiency 70", 'a share such as 0.7 or "70%"' },
    { "--scale a --weak --minimize max_rss", "it needs a time or a rate" },
    { "--metric took", "is not of the form NAME=PATTERN" },
    { "--metric 'took=(%d+'", "is not a well-formed Lua pattern" },
    { "--metric 'done=(%d+)%'", "write %% for a percent sign" },
    { [[--metric 'took=(\d+)']], [[write %d for \d]] },
    { "--metric 'wall=(%d+)'", "measures 'wall' itself" },
    { "--metric x=1 --metric x=2", "'x' is given twice" },
    { "--maximize rate", "there is no metric 'rate'" },
    { "--budget soon", "budget: expected a duration" },
    { "--precision 2", "precision: expected a share" },
  } do
    it("refuses " .. case[1] .. " before anything runs", function()
      local box = sandbox.new()
      has(flat(exits(2, box:sh(RUN .. "-s 'touch ran' " .. GRID .. case[1])).err), case[2])
      assert.is_false(box:exists "ran" or box:exists "out")
    end)
  end

  it("reads names with dashes, text, functions and C's operators in --where", function()
    local line =
      "benchlua run --dry-run -L io-size 1,2,3 -L io a,b -L n 1,2 'echo {io-size}{io}{n}' "
    local where =
      [[--where "(io-size-1 >= max(n, 1) && io != 'a') or not (n < 2e0 or io-size > 1)"]]
    local kept = {}
    for point in exits(0, sandbox.new():sh(line .. where)).out:gmatch "echo (%w+)" do
      kept[#kept + 1] = point
    end
    table.sort(kept)
    assert.same({ "1a2", "1b2", "2b1", "3b1", "3b2" }, kept)
  end)
end)

describe("a script", function()
  local SWEEP = "runs = 1, collectors = {}, sweep = { ranks = { 1, 2 }, threads = { 1, 2 } }, "

  it("keeps points by a function, and says at which point that fails", function()
    local box = sandbox.new()
    local source =
      "bench.experiment { %s command = 'true {ranks} {threads}', where = function(p) return %s end }"
    has(
      exits(2, box:script(source:format(SWEEP, "p.rank < 2"))).err,
      "where: at threads 1, ranks 1:"
    )
    has(exits(2, box:script(source:format(SWEEP, "p.rank == 2"))).err, "where: it keeps no point")
    exits(0, box:script(source:format(SWEEP, "p.ranks * p.threads <= 2")))
    assert.equal(3, #box:runs())
  end)

  it("gives a command that does the same, and stores no secret for it", function()
    local box = sandbox.new()
    box:write("a b/in-1", "input\n")
    exits(
      0,
      box:script [[bench.experiment {
        runs = 1, collectors = {}, sweep = { threads = { 1 }, word = { "it's $HOME" } }, choose = "word",
        command = function() return 'echo {word} "$N $OMP_PLACES"; cat; ls' end,
        env = { N = "{threads}", OMP_PLACES = "cores", TOKEN = "s3" .. "cret-{threads}" },
        cwd = "a b", stdin = "a b/in-{threads}", cpus = { bench.cpus()[1] },
      }]]
    )
    local winner = box:json("out/summary.json").choice[1]
    assert.equal("it's $HOME 1 cores\ninput\nin-1\n", box:read "out/runs/0001/stdout")
    assert.equal(box:read "out/runs/0001/stdout", exits(0, box:sh(winner.command)).out)
    assert.same({ "TOKEN" }, winner.needs_env)
    exits(1, box:sh "grep -r s3cret out")
  end)

  it("explains a configuration whose count is a product of axes", function()
    local box = sandbox.new()
    local line = "benchlua run --out out -r 1 --explain -L a 1,2 -L b 1,2 -L c 1,2 --scale a,b "
    exits(0, box:sh(line .. "--where 'a*b*c<=2' 'seen threads 4 # {a} {b} {c}'"))
    local why = box:json("out/summary.json").choice[1].why
    assert.equal(why.count, why.params.a * why.params.b)
    assert.same(why.params, box:runs("out/explain")[1].explains)
  end)
end)

describe("judging a folder again", function()
  local function measured()
    local box = sandbox.new()
    exits(0, box:sh(RUN .. GRID .. TOOK .. "--scale a,b"))
    local function stored()
      return box:sh(
        "cd out; find . -type f ! -name 'summary.*' ! -name report.html | sort | xargs cksum"
      ).out
    end
    return box, stored, stored(), box:read "out/summary.json"
  end

  it("reads a new metric from the stored output, and loses nothing", function()
    local box, stored, before, first = measured()
    local result = exits(0, box:sh "benchlua report out --metric 'mb=(%d+) MB' --maximize mb")
    local summary = box:json "out/summary.json"
    assert.same({ a = 1, b = 4 }, summary.choice[1].params)
    assert.same({ took = 97, mb = 1 }, summary.points[1].metrics)
    has(flat(result.out), "judged again, to maximize mb")
    assert.equal(before, stored())
    exits(0, box:sh "benchlua report out")
    assert.equal(first, box:read "out/summary.json")
  end)

  it("takes another objective, limit or axes", function()
    local box = measured()
    local function winners(flags)
      exits(0, box:sh("benchlua report out " .. flags))
      local function name(winner) return winner.params.a .. "×" .. winner.params.b end
      return tables.map(box:json("out/summary.json").choice, name)
    end
    assert.same({ "4×2" }, winners "")
    assert.same({ "4×1" }, winners "--min-efficiency 90%")
    assert.same({ "1×1" }, winners "--maximize took")
    assert.same({ "4×1", "4×2", "4×4" }, winners "--scale a")
    assert.same({ "4×2" }, winners "--scale a --choose b")
  end)

  it("sets the plan's least efficiency aside for an objective that is no speed", function()
    local box = sandbox.new()
    exits(0, box:sh(RUN .. GRID .. "--scale a,b --min-efficiency 70%"))
    exits(0, box:sh "benchlua report out --minimize max_rss")
    assert.equal("max_rss", box:json("out/summary.json").objective.name)
  end)

  it("reads no output from outside the folder", function()
    local box = measured()
    box:write("private", "code 42\n")
    box:sh "ln -sf ../../../private out/runs/0001/stdout"
    has(exits(2, box:sh "benchlua report out --metric 'x=code (%d+)'").err, "no run gives 'x'")
  end)

  it("writes nothing when it cannot", function()
    local box, _, _, first = measured()
    for flags, cause in pairs {
      ["--metric 'x=speed (%d+)' --minimize x"] = "no run gives 'x': 'speed (%d+)' matches nothing",
      ["--minimize toko"] = "did you mean 'took'",
      ["--minimize took --maximize wall"] = "one objective",
      ["--scale " .. text.shell_word "a,z"] = "there is no axis 'z'",
    } do
      has(flat(exits(2, box:sh("benchlua report out " .. flags)).err), cause)
      assert.equal(first, box:read "out/summary.json")
    end
  end)
end)
