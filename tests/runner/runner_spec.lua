local sandbox = require "tests.support.sandbox"
local text = require "benchlua.base.text"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("the runner of the specs", function()
  local box

  before_each(function() box = sandbox.new() end)

  -- In the specs, @ stands for the sign of a tag, which this file must not have itself.
  local function run(specs, variables, flags)
    for name, source in pairs(specs) do
      source = 'local sandbox = require "tests.support.sandbox"; ' .. source
      box:write("specs/" .. name .. "_spec.lua", (source:gsub("@", "#"):gsub("BOX", box.dir)))
    end
    local script = text.shell_word(sandbox.root .. "/tests/run.lua")
    local line = 'JOBS=2 %s TMPDIR=$PWD SPEC="$PWD/specs %s" benchlua %s'
    return box:sh(line:format(variables or "", flags or "", script))
  end

  it("runs files at once, a spec that must be alone after them, and gives one total", function()
    local meets = [[it("meets", function()
      io.open("BOX/%s", "w"):close()
      sandbox.wait_for("the other", function() return os.execute "test -e BOX/%s" end)
      os.execute "echo together >> BOX/log"
    end)]]
    local result = run {
      a = 'it("is @alone", function() os.execute "echo alone >> BOX/log" end)'
        .. meets:format(1, 2),
      b = meets:format(2, 1) .. 'pending "waits"',
    }
    assert.matches("waits\n.*3 passed, 0 failed, 1 skipped\n$", exits(0, result).out)
    assert.equal("together\ntogether\nalone\n", box:read "log")
  end)

  for trouble, case in pairs {
    ["an assertion"] = { 'it("x", function() assert.equal(41, 42) end)', "(number) 42" },
    ["an error outside a spec"] = { 'error "oops"', "oops" },
    ["bad syntax"] = { "it(", "unexpected symbol" },
    ["a death"] = { 'it("x", function() os.execute "kill -9 $PPID" end)', "SIGKILL, at: x" },
    ["an early end"] = { 'it("x", function() os.exit(0) end)', "ended early, at: x" },
    ["a process left"] = {
      'it("x", function() local box = sandbox.new(); box:start "exec sh -c \'touch up; sleep 99\'"; box:await "up" end)',
      "left",
    },
  } do
    it("fails for " .. trouble .. ", and runs the other files", function()
      local result = exits(1, run { bad = case[1], good = 'it("y", function() end)' })
      has(result.out, case[2])
      assert.matches("\n[12] passed, 1 failed, 0 skipped\n$", result.out)
    end)
  end

  it("fails a file that hangs", function()
    local result = run({ a = 'it("x", function() os.execute "sleep 600" end)' }, "PATIENCE=0.1")
    has(exits(1, result).out, "timed out")
  end)

  it("fails a spec that leaks a descriptor", function()
    local result = run({ a = 'it("x", function() _G.held = io.tmpfile() end)' }, "PATIENCE=10")
    has(exits(1, result).out, "leaked descriptors")
  end)

  it("passes busted's flags on, and refuses to select nothing", function()
    local specs = { a = 'it("x @one", function() end); it("y", error)', b = 'it("z", error)' }
    for _, flags in ipairs { "--tags=one", "--filter ^x" } do
      has(exits(0, run(specs, "", flags)).out, "1 passed, 0 failed")
    end
    has(exits(2, run(specs, "", "--filter=none")).err, "selects no spec")
  end)

  it("skips what needs root for all others", function()
    local result = run { a = 'describe("@root", function() it("x", function() end) end)' }
    local check = require("benchlua.core").uid == 0 and has or lacks
    check(exits(0, result).out, "1 passed, 0 failed, 0 skipped")
  end)
end)
