local bench = require "benchlua"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local refusal = require "benchlua.collect.stacks.refusal"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"

local RESTLESS, STACKED = sandbox.workload "restless", sandbox.workload "stacked"

describe("sampling as fast as can be", function()
  for _, mode in ipairs { "forks", "execs", "threads", "signals", "stops", "calls", "transfers" } do
    it("does not disturb a program's " .. mode, function()
      local box = sandbox.new()
      local sampler <close> = bench.sampler { finish_calls = true }
      local process <close> =
        bench.spawn { RESTLESS, mode, "0.6", stdout = box:path "out", timeout = 60 }
      local moments = 0
      while process:alive() do
        stacks.moment(sampler, bench.pids(process.pid))
        moments = moments + 1
      end
      assert.same({ mode .. " ok\n", 7 }, { box:read "out", process:wait().exit_code })
      assert.is_nil(sampler.refusal)
      assert.is_true(moments > 1)
    end)
  end

  it("gets every stack of more running threads than there are CPUs", function()
    local count = 3 * #core.cpus()
    local watch <close> = stacks.watch(sandbox.new(), { STACKED, "crowds", tostring(count), "0" })
    local seen = {}
    watch:await(function(stack)
      if stack.path:find "worker;middle;leaf$" and not seen[stack.thread] then
        seen[stack.thread], count = true, count - 1
      end
      return count == 0
    end)
  end)
end)

describe("where stacks are refused, the run succeeds and one sentence says why:", function()
  local function note(box, launcher, command)
    local run = "STAY=0.5 %s benchlua run -r 1 --warmup 0 -N --collect stacks --out out '%s'"
    local result = sandbox.exits(0, box:sh(run:format(launcher, command)))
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
        (note(sandbox.new(), "", STACKED .. " debugs"))
      )
    end
  )

  it("a program that is not dumpable", function()
    local box = sandbox.new()
    sandbox.exits(0, box:sh(("cp %q ."):format(STACKED)))
    assert.matches("undumpable", (note(box, as_user(box), "./stacked hides")))
  end)

  for name, action in pairs { fails = "SECCOMP_RET_ERRNO | 1", kills = "SECCOMP_RET_KILL_PROCESS" } do
    it("a seccomp filter that " .. name, function()
      local box = sandbox.new()
      box:write(
        "filter.c",
        ([[
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
          struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
            BPF_STMT(BPF_RET, ACTION), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
          prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
          return execvp(argv[1], argv + 1);
        }]]):gsub("ACTION", action)
      )
      sandbox.exits(0, box:sh "cc filter.c -o filter")
      local filtered = "ASAN_OPTIONS=detect_leaks=0 ./filter" -- LeakSanitizer needs ptrace too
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
