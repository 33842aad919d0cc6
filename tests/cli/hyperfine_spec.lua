-- Command lines beside the real hyperfine 1.20. Commands append to the file `log`.

local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local has = sandbox.has

-- Both run the same things equally often, and export the same names, parameters and exit codes.
local ALIKE = [=[
-r 2 'echo a >>log'
--runs 2 'echo a >>log' 'echo b >>log'
--runs=2 'echo a >>log'
-r2 'echo a >>log'
-r=2 'echo a >>log'
'echo a >>log' -r 1
-r 1 -- 'echo a >>log'
-r 1 'echo a >>log' 'echo a >>log'
-m 2 -M 2 'echo a >>log'
--min-runs 3 --max-runs 3 'echo a >>log'
-M 2 'echo a >>log'
-r 1 -w 2 'echo a >>log'
-r 1 --warmup 0 'echo a >>log'
-r 2 -w 2 'echo $HYPERFINE_ITERATION >>log' 'echo b$HYPERFINE_ITERATION >>log'
-r 2 -s 'echo s >>log' -c 'echo c >>log' true
-r 2 -w 1 -p 'echo p >>log' -C 'echo C >>log' true 'true 2'
-r 1 -p 'echo p1 >>log' -p 'echo p2 >>log' true 'true 2'
-r 1 --conclude 'echo C1 >>log' --conclude 'echo C2 >>log' true 'true 2'
-r 1 -L v 1,2 -p 'echo p{v} >>log' 'true {v}'
-r 1 -L v 1,2 -p 'echo a{v} >>log' -p 'echo b{v} >>log' 'true {v}'
-r 1 -P v 1.0 1.5 -D 0.5 -C 'echo a{v} >>log' -C 'echo b{v} >>log' -C 'echo c{v} >>log' -C 'echo d{v} >>log' true :
-r 1 -P v 1 3 'echo {v} >>log'
-r 1 --parameter-scan v 1 5 --parameter-step-size 2 'echo {v} >>log'
-r 1 -P v -2 0 'echo {v} >>log'
-r 1 -P v 01 03 'echo {v} >>log'
-r 1 -P v 1.0 2.0 -D 0.5 'echo {v} >>log'
-r 1 -P v 1 2 -D 0.5 'echo {v} >>log'
-r 1 -P v 0 1 -D 0.25 'echo {v} >>log'
-r 1 -P v 0.3 0.7 -D 0.2 'echo {v} >>log'
-r 1 -P v -0.3 0.1 -D 0.1 'echo {v} >>log'
-r 1 -P v 1.50 3 -D 1 'echo {v} >>log'
-r 1 -P size 0 2 'echo $((1 << {size})) >>log'
-r 1 -P v 1 2 'echo a{v} >>log' 'echo b >>log'
-r 1 -L opt -O1,-O2 'echo cc {opt} >>log'
-r 1 --parameter-list opt --fast,--style=x 'echo cc {opt} >>log'
-r 1 -L opt -r 'echo cc {opt} >>log'
-r 1 -L v 1.0,1.10,007,1e3,+1,0x10 'echo {v} >>log'
-r 1 -L v 'a\,b,c' 'echo {v} >>log'
-r 1 -L v 'a b,c' 'echo "{v}" >>log'
-r 1 -L v ,x 'echo a{v} >>log'
-r 1 -L z 1,2 -L a x,y 'echo {z}{a} >>log' 'echo {a} >>log'
-r 1 -L cc echo,printf '{cc} x >/dev/null'
-r 1 -L threads 1,2 'echo {threads} {other} ${HOME} >>log'
-r 1 -n one true
-r 1 -n one true 'true 2'
-r 1 -n one --command-name two true 'true 2'
-r 1 -n same -n same true 'true 2'
-r 1 -L v 1,2 -n 'job-{v}' 'true {v}'
-r 1 -P v 1.0 2.0 -D 1.0 -n 'job-{v}' 'true {v}'
-r 1 -L v 1,2 -n a -n b 'true {v}'
-r 1 -L v 1,2 -n a -n b -n c -n d 'true {v}' ': {v}'
-r 1 --reference 'echo r >>log' 'echo a >>log' 'echo b >>log'
-r 1 --reference 'echo r >>log' --reference-name old -n new 'echo a >>log'
-r 1 --reference true -p 'echo p1 >>log' -p 'echo p2 >>log' 'true 2'
-r 1 -N 'sh -c "echo a  b >>log"'
-r 1 --shell=none 'sh -c "echo \$0 >>log" "a b"'
-r 1 -NL v -a,-b 'sh -c "echo x\$0 >>log" {v}'
-r 1 -S 'bash --norc' 'echo ${BASH##*/} >>log'
-r 1 --shell default 'echo a >>log'
-r 2 -i 'exit 3'
-r 1 -Ni false
-r 1 --ignore-failure=all-non-zero false
-r 1 --ignore-failure=1,2 'exit 1' 'exit 2'
-r 1 -i=3 'exit 3'
-r 2 --input ../in 'cat >>log'
-r 1 --input null 'cat >>log'
-r 1 --output null '[ -c /dev/stdout ] && echo null >>log'
-r 1 --output=pipe '[ -p /dev/stdout ] && seq 100000 && echo pipe >>log'
-r 2 --output ./log 'echo a; echo b >&2'
-r 1 --output inherit 'echo a'
-r 1 --output ./log --output null 'echo a' 'echo b'
-r 1 --show-output 'echo a'
-r 1 --style basic -u microsecond true
-r 1 --style full --time-unit second true
-r 1 --style nocolor --sort command 'sleep 0.05' true
-r 1 --style color --sort auto 'sleep 0.05' true
-r 1 --style none --sort mean-time true
]=]

-- Both end with an error.
local FAILING = [=[
-r 1 false
-r 1 ''
-r 1 no-such-program
-r 1 -N no-such-program
-r 1 --ignore-failure=2 false
-r 1 --ignore-failure=x true
-r 1 -s false true
-r 1 -p false true
-r 1 -p a -p b true
-r 1 -n a -n b true
-r 1 -m 2 true
-m 3 -M 2 true
-r x true
-r 1 -D 1 true
-r 1 -P v 2 1 true
-r 1 -P v 1 2 -D 0 true
-r 1 -L v 1 -L v 2 true
-r 1 --input missing true
-r 1 --output nul true
-r 1 --output ./no/file true
-r 1 --output null --show-output true
-r 1 --reference-name x true
-r 1 --sort x true
-r 1 --style x true
-r 1 -u minute true
-r 1 -N "echo 'a"
-r 1 -s --prepare true
]=]

-- Each is in the manual's table of differences.
local REFUSED = {
  ["-r 1 -L v 1,2 -s 'true {v}' 'true {v}'"] = "{v} has no value there",
  ["-r 1 -L v 1,2 -c 'true {v}' 'true {v}'"] = "{v} has no value there",
  ["-r 1 -L v 1,1 'true {v}'"] = "listed twice",
  ["-r 1 -L a.b 1,2 'true {a.b}'"] = "a name is letters",
  ["-r 1 -L command a,b 'true {command}' true"] = "given twice",
  ["-r 1 -L load low,high 'true {load}'"] = "choose another name",
}

local DIFFERENT = [=[
-r 1 -s 'echo s >>log' true 'true 2'
-r 1 -L v 'a b' 'printf "[%s]" {v} >>log'
-r 1 -L v 1,2 -n 'job-{v}' 'true {v}' ': {v}'
-r 1 -L v 1,2 --reference 'echo r >>log' 'true {v}'
-r 1 -L v 'a\\b' "printf %s '{v}' >>log"
-r 1 -i 'kill -9 $$'
-r 1 -C false true
-r 1 -c false true
-r 1 -w 1 '[ $HYPERFINE_ITERATION = 0 ]'
-r 1 -L v 1,2 -L w a,b -n 'job-{v}' 'true {v} {w}'
-r 1 -P v 1.0 2.0 'true {v}'
]=]

local EXPORTS = " --export-json j --export-csv c --export-markdown m --export-orgmode o"
  .. " --export-asciidoc a "

local function behaviour(box, program, line)
  local dir = program:match "%a+"
  local result = box:sh(("mkdir %s && cd %s && %s%s%s"):format(dir, dir, program, EXPORTS, line))
  if result.status ~= 0 then return { failed = true, err = result.err } end
  local log, order = {}, {}
  for entry in (box:read(dir .. "/log") or ""):gmatch "[^\n]+" do
    log[#log + 1] = entry
  end
  table.sort(log)
  for label in box:read(dir .. "/m"):gmatch "\n| ([^\n]-) | %d" do
    order[#order + 1] =
      label:gsub("[`\\]", ""):gsub("&%a+;", { ["&lt;"] = "<", ["&gt;"] = ">", ["&amp;"] = "&" })
  end
  local function essence(entry) return { entry.command, entry.parameters or {}, entry.exit_codes } end
  local header = box:read(dir .. "/c"):match("[^\n]*"):gsub(",problems$", "")
  return {
    log = log,
    order = order,
    header = header,
    results = tables.map(box:json(dir .. "/j").results, essence),
  }
end

describe("beside the real hyperfine 1.20 (needs it), benchlua run #slow", function()
  local peer = io.popen "hyperfine --version 2>/dev/null"
  local has_peer = peer:read("a"):find "1%.20" or os.getenv "CI" == "true"
  peer:close()
  local spec = has_peer and it or pending

  local function both(line)
    local box = sandbox.new()
    box:write("in", "fed\n")
    return behaviour(box, "hyperfine", line),
      behaviour(box, "benchlua run --collect none --out ../out", line),
      box
  end

  for line in ALIKE:gmatch "[^\n]+" do
    spec("does the same with " .. line, function()
      local theirs, ours = both(line)
      assert.is_nil(theirs.err)
      assert.same(theirs, ours)
    end)
  end

  for line in FAILING:gmatch "[^\n]+" do
    spec("fails too with " .. line, function()
      local theirs, ours = both(line)
      assert.same({ true, true }, { theirs.failed, ours.failed })
      sandbox.lacks(ours.err, ".lua:")
    end)
  end

  for line, cause in pairs(REFUSED) do
    spec("refuses " .. line, function()
      local theirs, ours = both(line)
      assert.is_nil(theirs.err)
      has(ours.err, cause)
    end)
  end

  for line in DIFFERENT:gmatch "[^\n]+" do
    spec("differs, as the manual says, with " .. line, function()
      local theirs, ours = both(line)
      theirs.err, ours.err = nil, nil
      assert.not_same(theirs, ours)
    end)
  end

  spec("writes AsciiDoc and Org tables that differ only in their numbers", function()
    local _, _, box =
      both "-N -r 2 -u second -L n 1,2 'sleep 0.02' 'sleep 0.0{n}' -n a -n b -n c -n d"
    local function form(name)
      return (box:read(name):gsub("%d+%.%d+ ± %d+%.%d+", "N"):gsub("%d+%.%d+", "N"))
    end
    assert.equal(form "hyperfine/a", form "benchlua/a")
    assert.equal(form "hyperfine/o", form "benchlua/o")
  end)
end)
