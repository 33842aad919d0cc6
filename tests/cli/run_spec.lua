local core = require "benchlua.core"
local csv_rows = require "tests.support.csv_rows"
local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("benchlua run", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function run(status, arguments)
    return exits(status, box:sh("benchlua run --collect none --out out " .. arguments))
  end

  local function lines(name)
    local sorted = {}
    for line in box:read(name):gmatch "[^\n]+" do
      sorted[#sorted + 1] = line
    end
    table.sort(sorted)
    return sorted
  end

  it("is a whole experiment in one line", function()
    exits(
      0,
      box:sh "benchlua run -r 2 -P threads 1 2 --load 0,5 'echo {threads} > /dev/null' --out out"
    )
    local summary = box:json "out/summary.json"
    assert.same({ 4, 2, 1 }, { #summary.points, #summary.scaling, summary.scaling[1].baseline })
    assert.is_true(box:exists "out/runs/0008/cpu.csv")
  end)

  it("sweeps steps and lists over several commands, each with its own prepare", function()
    run(
      0,
      [[-r 1 -P x 0.1 0.3 -D 0.2 -L y 'a\,b,-1' 'echo 1 {x} {y} >> log' 'echo 2 {x} >> log' -p 'echo p1 >> hooks' -p 'echo p2{y} >> hooks']]
    )
    assert.same(
      { "1 0.1 -1", "1 0.1 a,b", "1 0.3 -1", "1 0.3 a,b", "2 0.1", "2 0.1", "2 0.3", "2 0.3" },
      lines "log"
    )
    assert.same({ "p1", "p1", "p1", "p1", "p2-1", "p2-1", "p2a,b", "p2a,b" }, lines "hooks")
  end)

  it("runs setup and cleanup once, and keeps between -m and -M", function()
    run(
      0,
      "-w 1 -m 2 -M 3 -s 'echo s >> log' -C 'echo C >> log' -c 'echo c >> log' 'echo r >> log'"
    )
    assert.equal("s" .. ("rC"):rep(4) .. "c", (box:read("log"):gsub("\n", "")))
  end)

  it("takes no shell or another one, an input, and a unit", function()
    box:write("in", "fed\n")
    has(run(0, [[-r 1 -N --show-output "echo 'a  b' \$HOME"]]).out, "a  b $HOME\n")
    local result = exits(
      0,
      box:sh [[benchlua run -r 1 -S 'bash --norc' --input in --show-output -u microsecond 'cat; echo ${BASH##*/}']]
    )
    has(result.out, "fed\nbash\n")
    has(result.out, "µs")
  end)

  it("stops at a failure, unless told which exit codes count", function()
    run(1, "-r 3 'exit 3'")
    assert.equal(1, #box:runs())
    exits(0, box:sh "benchlua run -r 2 -i 'exit 3' --out any")
    assert.equal(2, box:json("any/summary.json").points[1].n)
    exits(1, box:sh "benchlua run -r 1 --ignore-failure=2,3 -L n 3,4 'exit {n}' --out some")
    assert.same(
      { 1, 0 },
      tables.map(box:json("some/summary.json").points, function(point) return point.n end)
    )
  end)

  it("prints a script that is the same experiment", function()
    local arguments =
      [[-r 1 --seed 4 -L end 'a"b,ü\c' -n one -n two 'printf %s {end} >> log' "$(printf 'true\ntrue')"]]
    run(0, arguments)
    exits(
      0,
      box:sh(
        "benchlua run --collect none --print-script "
          .. arguments
          .. " > x.lua && benchlua x.lua --out again"
      )
    )
    assert.same(box:json("out/experiment.json").plan, box:json("again/experiment.json").plan)
    assert.matches("^(.+)%1$", box:read "log")
    has(box:read "log", "ü\\c")
  end)

  it("can be resumed", function()
    run(1, "-r 3 --export-json all.json '[ -e once ] || { touch once; false; }'")
    exits(1, box:sh "benchlua resume out")
    assert.same({ 3, 2 }, { #box:runs(), #box:json("all.json").results[1].times })
  end)

  it("keeps hostile text text in every output", function()
    local name = '=<script>|"a",\n\27[31m\255'
    local result = run(
      0,
      "-r 2 true true --export-json j --export-csv c --export-markdown m -n plain -n '"
        .. name
        .. "'"
    )
    for _, output in ipairs {
      result.out,
      result.err,
      box:read "c",
      box:read "m",
      box:read "j",
      box:read "out/summary.csv",
    } do
      assert.is_truthy(utf8.len(output))
      lacks(output, "\27")
    end
    assert.equal(name:sub(1, -2) .. "\\xff", box:json("j").results[2].command)
    has(box:read "c", '\n"\'=<script>|""a"",\n')
    has(box:read "m", '| =&lt;script&gt;\\|"a",')
  end)

  it("counts iterations under its own name too, and goes on counting after a resume", function()
    run(1, [[-w 1 -r 3 'echo $BENCHLUA_ITERATION >> log; [ $BENCHLUA_ITERATION != 1 ]']])
    exits(1, box:sh "benchlua resume out")
    assert.equal("warmup-0\n0\n1\nwarmup-1\n2\n", box:read "log")
  end)

  it("shares flags with a script, whose fields they set", function()
    local source = "bench.experiment { command = 'seq 9000', runs = 1, cut_off = false }"
    exits(0, box:script(source, "--cut-off --keep-output 1KiB --ptrace"))
    assert.is_true(box:json("out/experiment.json").plan.cut_off)
    has(box:read "out/runs/0001/stdout", "left out")
  end)

  it("shows a point's name everywhere", function()
    for index, axis in ipairs { "v", "threads" } do
      local line = "benchlua run -r 1 -L %s 1,2 -n 'job-{%s}' 'true {%s}' --out %d"
      local shown = exits(0, box:sh(line:format(axis, axis, axis, index))).out
      local function file(name) return box:read(index .. "/" .. name) end
      for _, output in ipairs { shown, file "summary.csv", file "summary.json", file "report.html" } do
        has(output, "job-2")
        lacks(output, "job-{" .. axis .. "}:")
      end
    end
  end)

  it("shows times in the unit asked for everywhere, also in a later report", function()
    local first = run(0, "-r 2 -u microsecond 'sleep 0.02'").out
    for _, shown in ipairs { first, exits(0, box:sh "benchlua report out").out } do
      assert.matches("median wall time is %d+ µs", shown)
      assert.is_nil(shown:find "%d ms")
    end
    has(box:read "out/report.html", " µs")
    assert.is_nil(box:read("out/report.html"):match "[%d.]+ ms[ <,][^\n]*wall")
  end)

  for command, name in pairs {
    ["OMP_NUM_THREADS={threads} /bin/true"] = "true",
    ["cd . && ls -d ."] = "ls",
    ["export A=1; env B=2 nice -n {threads} sleep 0"] = "sleep",
    ["(cd /; 'ls')"] = "ls",
    ["for i in 1 2; do sleep 0; done"] = "sleep",
    ["sh -c 'while ! :; do :; done' & sleep 0"] = "sleep",
    ["if [ -d . ]; then cd .; fi; setsid ls"] = "ls",
    ["A=1"] = "run",
  } do
    it(
      "names " .. command .. " after its program",
      function()
        has(
          run(0, "--print-script -L threads 1 " .. text.shell_word(command)).out,
          ('name = "%s"'):format(name)
        )
      end
    )
  end

  for arguments, hint in pairs {
    ["-L flag ,-l 'ls {flag}'"] = "{flag:raw}",
    ["-L flag '-l -a' 'ls {flag}|cat'"] = "{flag:raw}",
    ["-L f '*.c' true -p 'ls src/{f}'"] = "{f:raw}",
    ["-L load 10,60 true"] = "background CPU",
    ["-P load 1 2 true"] = "background CPU",
    ["-L cpus " .. core.cpus()[1] .. " true"] = "confines the command",
    ["--load 10 -L f ,-l 'ls {f:raw} a{f} \"{f}\"'"] = false,
  } do
    it("says what " .. arguments .. " means here", function()
      local said = run(0, "--dry-run " .. arguments).err
      if hint then
        has(said, hint)
      else
        assert.equal("", said)
      end
    end)
  end

  it("warns of much output, and keeps none if told so #asan", function()
    local command = " 'head -c 25M /dev/zero; head -c 10M /dev/zero >&2'"
    has(run(0, "-r 2" .. command).err, "--output null")
    for _, where in ipairs { "null", "pipe" } do
      local line = ("benchlua run -r 2 --out %s --output %s"):format(where, where)
      lacks(exits(0, box:sh(line .. command)).err, "--output null")
      assert.equal(
        "",
        box:read(where .. "/runs/0002/stdout") .. box:read(where .. "/runs/0002/stderr")
      )
    end
    has(exits(1, box:sh "benchlua run --output null --out bad 'echo why >&2; false'").err, "| why")
  end)

  it("has the field `output` for scripts", function()
    exits(
      0,
      box:script [[bench.experiment { command = "echo {n}", sweep = { n = { 1, 2 } }, runs = 2, output = "./{n}.txt" }]]
    )
    assert.equal("1\n2\n", box:read "1.txt" .. box:read "2.txt")
  end)

  it("refuses a command whose quotes are missing, and offers no resume of a wrong one", function()
    local result = run(2, "-r 2 test nothing.txt")
    has(result.err, "these are 2 commands, and there is no program 'nothing.txt'")
    has(result.err, "put it in quotes: 'test nothing.txt'")
    assert.is_false(box:exists "out")
    local ignored = "benchlua run -r 1 -i --collect none --out ignored true nothing.txt"
    has(exits(0, box:sh(ignored)).err, "warning: these are 2 commands")
    lacks(run(1, "-r 2 false").err, "resume")
    lacks(exits(0, box:sh "benchlua run -r 1 --collect none --out two true ls").err, "quotes")
    box:write("bin/first", "#!/bin/sh\n")
    local setup = "--setup 'chmod +x bin/first; cp bin/first bin/second' first second"
    local made =
      box:sh('PATH="$PWD/bin:$PATH" benchlua run -r 1 --collect none --out made ' .. setup)
    lacks(exits(0, made).err, "quotes")
    local refused = run(2, "ls -l").err
    has(refused, "If it belongs to your command, put that in quotes.")
    lacks(refused, "Did you mean")
  end)

  it("is compared with a note if its program was not rebuilt", function()
    local function against_first(name)
      local measure = "benchlua run -r 1 --collect none -q --out %s ./app > /dev/null && "
      return exits(0, box:sh(measure:format(name) .. "benchlua compare first " .. name)).out
    end
    exits(0, box:sh "echo true > app; chmod +x app")
    against_first "first"
    has(against_first "same", "Not changed or rebuilt in between: ./app.")
    exits(0, box:sh "echo true >> app")
    lacks(against_first "other", "Not changed")
  end)

  it("follows --style", function()
    has(run(0, "-r 1 --style color true").out, "\27[")
    local silent = exits(0, box:sh "benchlua run -r 1 --style none --export-json - --out none true")
    assert.equal("true", json.decode(silent.out).results[1].command)
  end)

  for arguments, cause in pairs {
    ["--output nul"] = "for a file, write ./nul",
    ["--style=plain"] = "--style: expected",
    ["-L opt -O1 --nothing"] = "unknown option '--nothing'",
    ["-r 0"] = "benchlua: runs: expected a whole number",
    ["-P n 1 x"] = "-P: 'x' is not a number",
    ["-D 2"] = "-D needs -P",
    ["-L n 1 -L n 2"] = "given twice",
    ["-p a -p b"] = "once for each command",
    ["-u minute"] = "-u: expected",
    ["--export-json no/such/file"] = "a folder that exists",
    ["--load 120"] = "from 0 to 100",
  } do
    it("refuses " .. arguments, function()
      has(run(2, arguments .. " 'touch ran'").err, cause)
      assert.is_false(box:exists "ran" or box:exists "out")
    end)
  end

  local peer = io.popen "hyperfine --version 2>/dev/null"
  local has_peer = peer:read("a"):find "1%.20" or os.getenv "CI" == "true"
  peer:close()
  local spec = has_peer and it or pending
  spec("exports in the shapes of the real hyperfine 1.20 (needs it)", function()
    local arguments =
      " -N -r 3 -L n 1,2 'sleep 0.01' 'sleep 0.0{n}' --export-json %s.json --export-csv %s.csv --export-markdown %s.md"
    run(0, (arguments:gsub("%%s", "ours")))
    exits(0, box:sh("hyperfine" .. arguments:gsub("%%s", "peer")))
    local function shape(value)
      if type(value) ~= "table" then return type(value) == "number" and "number" or value end
      local copy = {}
      for key, item in pairs(value) do
        copy[key] = shape(item)
      end
      return copy
    end
    assert.same(shape(box:json "peer.json"), shape(box:json "ours.json"))
    local ours = csv_rows(box:read "ours.csv")
    for row in csv_rows(box:read "peer.csv") do
      local own = ours()
      assert.same({ #row, row[1], row[#row] }, { #own, own[1], own[#own] })
    end
    assert.equal(box:read("peer.md"):match "[^\n]*", box:read("ours.md"):match "[^\n]*")
    local entry = box:json("ours.json").results[1]
    local mean = (entry.times[1] + entry.times[2] + entry.times[3]) / 3
    local squares = (entry.times[1] - mean) ^ 2
      + (entry.times[2] - mean) ^ 2
      + (entry.times[3] - mean) ^ 2
    assert.near(mean, entry.mean, 1e-9)
    assert.near(math.sqrt(squares / 2), entry.stddev, 1e-9)
  end)
end)
