local bench = require "benchlua"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local refusal = require "benchlua.collect.stacks.refusal"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"

local RESTLESS, STACKED = sandbox.workload "restless", sandbox.workload "stacked"

for _, source in ipairs(stacks.SOURCES) do
  describe("sampling by " .. source .. " as fast as can be #slow #asan", function()
    for _, mode in ipairs { "forks", "execs", "threads", "signals", "stops", "calls", "transfers" } do
      it("does not disturb a program's " .. mode, function()
        local sampler <close> = bench.sampler { perf = source == "perf" }
        local moments = 0
        while moments < 30 do
          local box = sandbox.new()
          -- An exec meets a held family only once in some hundred tries.
          local seconds = mode == "execs" and source == "ptrace" and "2" or "0.3"
          local process <close> = bench.spawn { RESTLESS, mode, seconds, stdout = box:path "out" }
          local deadline = bench.now() + sandbox.PATIENCE
          while process:alive() do
            assert(bench.now() < deadline, "the program hangs")
            stacks.moment(sampler, bench.pids(process.pid))
            moments = moments + 1
          end
          assert.same({ mode .. " ok\n", 7 }, { box:read "out", process:wait().exit_code })
        end
        assert.same({ source }, { sampler.source, sampler.refusal })
      end)
    end

    it("gets every stack of more running threads than there are CPUs #tsan", function()
      local count = 3 * #core.cpus()
      local watch <close> =
        stacks.watch(sandbox.new(), { STACKED, "crowds", tostring(count), "0" }, source)
      local seen = {}
      watch:await(function(stack)
        if stack.path:find "worker;middle;leaf$" and not seen[stack.thread] then
          seen[stack.thread], count = true, count - 1
        end
        return count == 0
      end)
    end)
  end)
end

describe("where stacks are refused, the run succeeds and one sentence says why: #asan", function()
  local function note(box, launcher, command)
    local run =
      "%s benchlua run -r 1 --warmup 0 --collect stacks --out out 'echo $$ > pid; exec %s'"
    local job = box:start(run:format(launcher, command))
    box:await "ready"
    sandbox.exits(0, box:sh "seen stacks 30 $(cat pid) && kill -ALRM $(cat pid)")
    local result = sandbox.exits(0, job:wait())
    local record = box:runs()[1]
    assert.same({ "ok", 1 }, { record.status, #record.collectors.stacks.notes })
    assert.equal(1, record.metrics["stacks.denied"])
    sandbox.has(result.err .. result.out, "stacks")
    return record.collectors.stacks.notes[1], stacks.read(box:read "out/runs/0001/stacks.jsonl")
  end

  -- Root may trace anything, so this is another user, with programs that it can reach.
  local function as_user(box)
    if core.uid ~= 0 then return "" end
    sandbox.exits(0, box:sh(("chmod 777 .; cp %q ."):format(sandbox.benchlua)))
    return 'PATH="$PWD:$PATH" setpriv --reuid=nobody --regid=nogroup --clear-groups'
  end

  it(
    "a debugger",
    function()
      assert.matches(
        "^stacks of stacked are missing, because a debugger or tracer %(stacked, pid %d+%) is attached",
        (note(sandbox.new(), stacks.WITHOUT_PERF, STACKED .. " debugs"))
      )
    end
  )

  it("a program that is not dumpable", function()
    local box = sandbox.new()
    sandbox.exits(0, box:sh(("cp %q ."):format(STACKED)))
    assert.matches(
      "undumpable",
      (note(box, stacks.WITHOUT_PERF .. "env " .. as_user(box), "./stacked hides"))
    )
  end)

  for _, action in ipairs { "fail", "kill" } do
    it("a seccomp filter that would " .. action, function()
      local box = sandbox.new()
      -- LeakSanitizer needs ptrace too.
      local filtered = ("ASAN_OPTIONS=detect_leaks=0 %q %s perf,ptrace"):format(
        sandbox.workload "refusing",
        action
      )
      local sentence, read = note(box, filtered, STACKED .. " locks")
      assert.matches("only the threads' states, because a seccomp filter forbids ptrace", sentence)
      -- It may also be seen running, as it starts or ends.
      local waiting = tables.find(read.stack, function(stack) return stack.wait == "futex" end)
      assert.same({ "blocked", {} }, { waiting and waiting.state, read.frame })
      sandbox.has(box:sh(filtered .. " benchlua collectors stacks").out, "seccomp")
    end)
  end

  it("Yama", function()
    local texts, read = { ["/proc/self/status"] = "\nCapEff:\t0000000000000000\n" }, files.read
    finally(function() files.read = read end)
    files.read = function(path) return texts[path] or read(path) end
    local function at(scope)
      texts["/proc/sys/kernel/yama/ptrace_scope"] = scope .. "\n"
      return refusal.obstacle()
    end
    assert.matches("ptrace_scope is 3", at(3))
    assert.matches("ptrace_scope is 2", at(2))
    assert.is_nil(at(1))
    local stranger = { pid = 0, tid = 0, program = "server" }
    assert.matches("^stacks of server are missing.*ptrace_scope is 1", refusal.explain(stranger, 1))
    texts["/proc/0/task/0/status"] = "TracerPid:\t0\nUid:\t1000\t0\t0\t0\n"
    assert.matches("setuid", refusal.explain(stranger, 1))
    texts["/proc/self/status"] = "\nCapEff:\t0000000000080000\n"
    assert.is_nil(at(2))
  end)
end)
