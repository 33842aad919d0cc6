local bench = require "benchlua"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local function line_of(program, code)
  local source = files.read(("%s/tests/causes/%s.c"):format(sandbox.root, program))
  return select(2, source:sub(1, source:find(code, 1, true)):gsub("\n", "")) + 1
end

-- Each is strong, and outlasts the loading of a program, which takes up to a second when emulated.
local CASES = {
  { "lock", "locks", "mutex {threads} 100 2", "update_index", "pthread_mutex_lock(&mutex)" },
  { "serial", "phases", "serial-start {threads} 99 2", "parse_input", "WORK(troubled_seconds)" },
}

describe("an ordinary user on Arm #arm", function()
  for _, case in ipairs(CASES) do
    local cause, program, arguments, name, code = table.unpack(case)
    for source, level in pairs { perf = 2, ptrace = 3 } do
      it(("is told the line of a %s, by %s"):format(cause, source), function()
        local _ <close>, box = guest.set(guest.PARANOID, level), sandbox.new()
        local line = "benchlua run -r 1 -L threads 1,4 --explain --out out '%s %s'"
        local said = sandbox.exits(0, box:sh(line:format(sandbox.cause(program), arguments))).out
        local why = box:json("out/summary.json").scaling[1].why
        local sampled = tables.find(
          box:runs "out/explain",
          function(run) return run.purpose == "stacks" end
        )
        assert.equal(source, sampled.collectors.stacks.details.source)
        assert.same({ cause, name }, { why.cause, why.where[1].name }, said)
        sandbox.has(said, ("%s.c:%d, in %s."):format(program, line_of(program, code), name))
      end)
    end
  end

  it("is nobody, and has the processor named", function()
    assert.equal(65534, core.uid)
    local machine = require("benchlua.host.proc.machine").describe()
    assert.matches("^Arm, implementer 0x%x+, part 0x%x+$", machine.cpu_model)
  end)
end)

describe("the archive for Arm #arm", function()
  local top = files.split(files.split(sandbox.benchlua))

  it("takes only glibc from the machine", function()
    local GLIBC = tables.set_of "libc.so.6 libm.so.6 ld-linux-aarch64.so.1"
    local maps = bench.read "/proc/self/maps"
    sandbox.has(maps, top .. "/lib/benchlua/libdw.so.1")
    sandbox.has(maps, top .. "/lib/lua/5.4/lfs.so")
    for name in maps:gmatch "/usr/lib/aarch64%-linux%-gnu/(%S+)" do
      assert.is_true(GLIBC[name] or name:find "^liblua5.4%-" ~= nil, name) -- those are busted's
    end
  end)

  it("needs no glibc newer than 2.34", function()
    local search = [[grep -rahoE 'GLIBC_2\.[0-9]+' %s/bin/benchlua %s/lib | sort -uV | tail -n 1]]
    assert.equal("GLIBC_2.34\n", sandbox.new():sh(search:format(top, top)).out)
  end)
end)
