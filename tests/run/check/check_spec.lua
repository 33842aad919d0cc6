local sandbox = require "tests.support.sandbox"
local small_disk = require "tests.support.small_disk"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("a check", function()
  local box
  before_each(function() box = sandbox.new() end)

  local RUN = "benchlua run --collect none --out out "

  local function ruled_out()
    local found = {}
    for _, point in ipairs(box:json("out/summary.json").points) do
      if point.ruled_out then found[point.params.threads] = point.ruled_out.reason end
    end
    return found
  end

  local function script(fields)
    return box:script(("bench.experiment { collectors = {}, %s }"):format(fields))
  end

  it("rules a point out by one failure, though it is the fastest and went well before", function()
    local result = exits(
      1,
      script [[
      sweep = { threads = { 1, 2 } }, runs = 4, metrics = { rate = "rate (%d+)" }, maximize = "rate",
      command = "echo rate {threads}; test {threads}$BENCHLUA_ITERATION = 22 || echo OK",
      check = "grep OK || { echo no OK at {threads}; false; }"]]
    )
    has(result.out, "The check rules out 2 threads: exit status 1: no OK at 2.")
    assert.same({ threads = 1 }, box:json("out/summary.json").choice[1].params)
    assert.equal(7, #box:runs())
    exits(1, box:sh "benchlua resume out --runs 5")
    assert.equal(8, #box:runs())
  end)

  it("is a function of the run, which passes only with a true value", function()
    script [[sweep = { threads = { 1, 2, 3, 4 } }, runs = 1, command = "echo {threads}",
      conclude = "rm $BENCHLUA_RUN_DIR/stdout",
      check = function(run)
        local printed = tonumber(run.stdout)
        if printed == 2 then return false, "too even" end
        if printed ~= 3 then return assert(run.params.threads == 1, "not one") end
      end]]
    assert.same(
      { [2] = "too even", [3] = "it returned nil", [4] = "x.lua:6: not one" },
      ruled_out()
    )
  end)

  it("stops the experiment if it cannot run, and blames no point", function()
    local result = exits(2, box:sh(RUN .. "-r 1 -L threads 1,2 --check ./verify 'echo {threads}'"))
    has(result.err, "check: its command cannot run: exit status 127")
    assert.same({}, ruled_out())
    box:write("verify", "true")
    exits(0, box:sh "chmod +x verify; benchlua resume out")
  end)

  it("compares with the smallest count under the same conditions, at no extra run", function()
    local command = "'echo >> count; echo {size} $(({threads} == 4))'"
    local result = box:sh(RUN .. "-r 2 -L threads 4,2,1 -L size a,b --same-output " .. command)
    has(result.out, "line 1 is 'b 1' instead of 'b 0', compared with threads 1, size b")
    assert.same({ 4 }, tables.keys(ruled_out()))
    assert.equal(10, #box:runs())
    assert.equal(12, #box:read "count") -- each reference had to repeat itself before the blame
  end)

  it("keeps its reference for `resume`, and makes it again if it is gone", function()
    box:write("sum", "6")
    exits(0, box:sh(RUN .. "-r 1 -L threads 2,3 --same-output 'echo {threads} >> count; cat sum'"))
    exits(0, box:sh "mv out moved; rm -r moved/references; benchlua resume moved threads=4")
    box:write("sum", "7")
    has(exits(2, box:sh "benchlua resume moved threads=1").err, "does not repeat its own output")
  end)

  it("does not take an earlier run's file for this one's, and leaves it alone", function()
    box:write("it's 1.txt", "6")
    box:sh(RUN .. [[-r 2 -L threads 1,2,3 --same-output="my result" ]] .. [[
      'test {threads} = 2 || cp -p it*1.txt "my result"']])
    assert.same({ [2] = "it did not write my result" }, ruled_out())
    assert.equal("6", box:read "my result")
  end)

  local VARYING = [[sweep = { threads = { 1, 2 } }, runs = 2,
    command = "echo sum 6; echo took $$ {threads}", check = bench.same_output ]]

  it("says that the reference differs from itself, and blames no other point", function()
    local result = exits(2, script(VARYING .. "{}"))
    has(result.err, "check: threads 1 does not repeat its own output")
    has(result.out, "line 2 is 'took ")
    lacks(result.out .. result.err, "benchlua resume")
    assert.same({}, ruled_out())
    assert.same({ "ok", "interrupted" }, tables.map(box:runs(), function(it) return it.status end))
  end)

  it("does not say that a tuning which stops for it went unchecked", function()
    local result = box:sh(RUN .. "--tune n 1,2 --same-output 'echo took $$ {n}'")
    has(result.out, "the check cannot tell")
    lacks(result.out, "was not checked")
  end)

  it(
    "passes over the lines that vary",
    function() exits(0, script(VARYING .. "{ ignore = '^took' }")) end
  )

  it("goes on unchecked with `if_repeatable`", function()
    exits(0, script(VARYING .. "{ if_repeatable = true }"))
    has(box:runs()[2].unchecked, "does not repeat")
    has(box:runs()[4].unchecked, "does not repeat")
  end)

  it("lets nothing win where the reference fails, or prints nothing", function()
    local result = script [[sweep = { threads = { 1, 2 } }, runs = 1, check = bench.same_output(),
      command = "echo 6; test {threads} = 2"]]
    has(exits(2, result).err, "nothing to compare with, as threads 1 gave no result: exit status 1")
    assert.is_nil(box:json("out/summary.json").choice[1].params)
    result = box:sh "benchlua run -r 1 --out silent --same-output true"
    has(exits(2, result).err, "the command has no line to compare in its output")
  end)

  it("sees the middle of an output that is not kept, and quotes no secret", function()
    local result = box:sh("API_TOKEN=hunter2hunter2 " .. RUN .. [[-r 1 -L threads 1,2 \
      --keep-output 1KiB --same-output 'seq 999; echo $API_TOKEN {threads}; seq 999']])
    has(ruled_out()[2], "line 1000 is ")
    lacks(result.out .. result.err .. box:read "out/report.html", "hunter2")
  end)

  it("passes no output whose middle had to be dropped", function()
    if not small_disk.is_possible() then return pending "nothing can be mounted here" end
    local line = "benchlua run -r 1 --same-output --out disk/out 'head -c 7M /dev/zero'"
    has(exits(2, small_disk.sh(box, "16m", line)).err, "its middle was dropped")
  end)

  it("counts no run whose check was interrupted", function()
    box:write("hold", "")
    local hold = "test ! -e hold || { rm hold; touch held; sleep 999; }"
    local job = box:start(("exec %s -r 1 --check '%s' true"):format(RUN, hold))
    box:await "held"
    job:signal "INT"
    exits(130, job:wait())
    exits(0, box:sh "benchlua resume out")
    assert.same({ "interrupted", "ok" }, tables.map(box:runs(), function(it) return it.status end))
  end)

  it("compares what a long job printed before it was stopped", function()
    -- A rate needs three counts, so the second line is compared however slow the machine is.
    box:write(
      "job",
      'i=0; while :; do echo "step $((i+=1)) e $((i > 1 && $1 == 3))"; sleep .02; done'
    )
    box:sh(RUN .. [[-r 1 -L threads 1,2,3 --no-explain --progress '^step (%d+)' --skip 0 \
      --measure 0.2 --same-output 'sh job {threads}']])
    local reason = "line 2 is 'step 2 e 1' instead of 'step 2 e 0', compared with threads 1"
    assert.same({ [3] = reason }, ruled_out())
  end)

  it("warns that builds are not compared, whatever their axis holds", function()
    local source = [[bench.experiment { sweep = { threads = { 1, 2 }, fast = { true, false } },
      build = "make {fast} {build}", command = "{build}/a {threads}", check = bench.same_output() }]]
    has(box:script(source, "--dry-run").err, "not compared between the values of 'fast'")
  end)

  it("refuses a file that the tasks of a job array would share", function()
    local source =
      "bench.experiment { command = 'a', runs = 2, check = bench.same_output { file = 'b' } }"
    has(exits(2, box:script(source, "--slurm --dry-run")).err, "several runs would write b at once")
  end)

  for flags, cause in pairs {
    ["--tolerance 1e-9"] = "it needs --same-output",
    ["--same-output --tolerance 2"] = "a share below 1",
    ["--same-output --output null"] = "none to compare",
    ["--same-output --weak"] = "each count does other work",
    ["--same-output=a --progress 'b(%d+)'"] = "only the output that holds its count",
  } do
    it(
      "refuses " .. flags,
      function()
        has(exits(2, box:sh(RUN .. "-r 1 -L threads 1,2 'echo {threads}' " .. flags)).err, cause)
      end
    )
  end
end)
