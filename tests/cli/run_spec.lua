local csv = require "benchlua.base.csv"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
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

  for arguments, cause in pairs {
    ["--export-orgmode x"] = "hyperfine's --export-orgmode is not supported",
    ["--style=basic"] = "hyperfine's --style is not supported",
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
      " -r 3 -L n 1,2 'sleep 0.01' 'sleep 0.0{n}' --export-json %s.json --export-csv %s.csv --export-markdown %s.md"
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
    local ours = csv.rows(box:read "ours.csv")
    for row in csv.rows(box:read "peer.csv") do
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
