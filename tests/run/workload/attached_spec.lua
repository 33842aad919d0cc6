local attached = require "benchlua.run.workload.attached"
local bench = require "benchlua"
local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local span = require "benchlua.run.workload.span"
local tables = require "benchlua.base.tables"

local function refusal(pid) return select(2, pcall(attached.process, pid)) end

describe("a process that runs already #asan", function()
  it("is known by its name and its program, with no arguments", function()
    local other <close> = bench.spawn { "sleep", "600" }
    local process = attached.process(other.pid)
    assert.same({ "sleep", "sleep" }, { process.name, process.command })
    assert.is_true(attached.is_alive(process))
    assert.same(core.cpus(), attached.tree({ process }):cpus())
  end)

  it("is refused with the reason", function()
    assert.equal("there is no process 4194305", refusal(4194305))
    assert.equal("expected a process id, got 'x'", refusal "x")
    assert.equal("expected a process id, got 0", refusal(0))
    sandbox.has(refusal(core.pid), "is benchlua itself")
    local ended = sandbox.new():start "true"
    sandbox.wait_for("a zombie", function() return attached.stat(ended).has_ended end)
    sandbox.has(refusal(ended.pid), "has ended")
  end)

  it("is not one of its threads", function()
    local other <close> =
      bench.spawn { "sh", "-c", 'exec "$0" burn 1 > /dev/null 2>&1', sandbox.benchlua }
    local tid = sandbox.wait_for("a thread", function() return bench.tids(other.pid)[2] end)
    sandbox.has(refusal(tid), "is a thread: its process is " .. other.pid)
  end)

  it("is not taken for an earlier one with its pid", function()
    local other <close> = bench.spawn { "sleep", "600" }
    local earlier = attached.process(other.pid)
    earlier.born = earlier.born - 1
    assert.is_false(attached.is_alive(earlier))
    assert.same({}, attached.tree({ earlier }):pids())
  end)

  it("keeps a descendant that has become an orphan", function()
    local box = sandbox.new()
    local job = box:start "mkfifo a b; cat a & echo $! > child; touch ready; cat b"
    box:await "ready"
    local tree, child = attached.tree { attached.process(job.pid) }, tonumber(box:read "child")
    assert.is_true(tables.set(tree:pids())[child])
    box:sh "echo > b"
    job:wait()
    assert.same({ child }, tree:pids())
    box:sh "echo > a"
    sandbox.wait_for("the orphan's end", function() return not next(box:processes()) end)
  end)
end)

describe("the CPU time of a span", function()
  local WORK = "head -c 20M /dev/zero | sha256sum > /dev/null"

  -- bash's `times` gives what the kernel told it of itself and of its children, to a millisecond.
  local function total_of(times)
    local total = 0
    for minutes, seconds in times:gmatch "(%d+)m([%d.]+)s" do
      total = total + 60 * minutes + seconds
    end
    return total
  end

  local function measure(work, sampled)
    local box = sandbox.new()
    local script =
      "mkfifo go; %s; times > before; : > ready; read < go; %s; times > after; : > done; read < go"
    box:write("work.sh", script:format(WORK, work))
    local job = box:start "LC_ALL=C exec bash work.sh"
    box:await "ready"
    local usage = span.begin(attached.tree { attached.process(job.pid) })
    box:write("go", "\n")
    sandbox.wait_for("the work", function()
      if sampled then usage:sample() end
      return box:exists "done"
    end)
    usage:sample()
    box:write("go", "\n")
    job:wait()
    return usage:total(), total_of(box:read "after") - total_of(box:read "before")
  end

  for name, sampled in pairs { ["that no sample saw"] = false, ["that samples saw"] = true } do
    it("counts once the children and grandchildren " .. name, function()
      local usage, expected =
        measure(("for i in 1 2 3 4 5 6 7 8; do (%s; :); done"):format(WORK), sampled)
      assert.is_true(expected > 0.06)
      assert.near(expected, usage.user + usage.sys, 0.03)
      assert.is_true(usage.tree_rss >= usage.max_rss and usage.max_rss > 0)
      assert.is_nil(usage.incomplete)
    end)
  end

  it("says so when a parent lets the kernel discard its children's", function()
    local box = sandbox.new()
    box:write("a.pl", '$SIG{CHLD} = "IGNORE"; fork or open F, ">ready"; sleep 600')
    local other <close> = bench.spawn { "sh", "-c", 'cd "$0"; exec perl a.pl', box.dir }
    box:await "ready"
    assert.is_true(span.begin(attached.tree { attached.process(other.pid) }):total().incomplete)
  end)
end)
