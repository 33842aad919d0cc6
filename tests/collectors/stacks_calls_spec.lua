-- `make soak` runs the whole matrix, for longer, and also times the timeouts.

local bench = require "benchlua"
local calls = require "tests.support.calls"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"

local MATRIX = calls.matrix()

local function cells_of(call, keep)
  return tables.filter(MATRIX, function(cell) return cell[1] == call and keep(cell) end)
end

local function unguarded()
  local sampler = bench.sampler { perf = false }
  sampler.guard = nil
  return sampler
end

for _, call in
  ipairs(tables.keys(tables.set(tables.map(MATRIX, function(cell) return cell[1] end))))
do
  describe(call .. " returns what it does alone", function()
    local with_perf = stacks.SOURCES[1] == "perf" and it or pending
    with_perf("under perf events", function()
      for _, cell in ipairs(cells_of(call, function(cell) return cell[3] == "sibling" end)) do
        local sampler <close> = bench.sampler()
        assert.matches("^ok", calls.sample(sampler, cell, 0.03, 0).output)
      end
    end)

    local function is_completed(cell)
      return cell[3] == "own" and cell[2] ~= "short" and call ~= "fallocate"
    end
    for _, cell in ipairs(cells_of(call, is_completed)) do
      local name = "when ptrace stops it at will, amid ignored signals, with timeout %s #asan"
      it(name:format(cell[2]), function()
        local sampler <close> = unguarded()
        assert.matches("^ok", calls.sample(sampler, cell, 0.05, 0).output)
        assert.equal(0, sampler.disturbed)
      end)
    end
  end)
end

describe("ptrace #slow", function()
  local function start(box, ...)
    return bench.spawn { command = { sandbox.workload "calls", ... }, stdout = box:path "out" }
  end

  -- A moment lists only the stacks that have changed.
  local leaders = setmetatable({}, { __mode = "k" })

  local function sample_until(sampler, process, what, happened)
    sandbox.wait_for(what, function()
      local moment = stacks.moment(sampler, { process.pid })
      for index, stack in ipairs(moment.stacks) do
        if moment.threads[index].tid == process.pid then leaders[sampler] = stack end
      end
      return happened(moment)
    end)
  end

  local function is_in(call)
    return function(moment)
      return tables.find(moment.stacks, function(stack) return stack and stack.call == call end)
    end
  end

  it("does stop a thread inside a transfer, if nothing guards it", function()
    local sampler <close>, box = unguarded(), sandbox.new()
    local process <close> = start(box, "readv", "none", "none", "600")
    sample_until(sampler, process, "a stop in readv", is_in "readv")
    assert.same({ true, "" }, { process:alive(), box:read "out" })
  end)

  it("owns up to a transfer whose timeout it has renewed", function()
    local sampler <close> = unguarded()
    local process <close> = start(sandbox.new(), "recv", "short", "none", "600")
    sample_until(sampler, process, "a disturbance", function() return sampler.disturbed > 0 end)
  end)

  -- How many of the next 30 samples of the running main thread have frames.
  local function look_at_leader(sampler, process)
    local looks, framed = 0, 0
    sample_until(sampler, process, "moments", function()
      local last = leaders[sampler]
      if last and last.state == "running" then
        looks, framed = looks + 1, framed + (last.sites ~= "" and 1 or 0)
      end
      return looks >= 30
    end)
    return framed
  end

  it("no longer stops a thread that was seen in a transfer with a timeout", function()
    local process <close> = start(sandbox.new(), "recv", "short", "none", "600")
    local sampler <close> = bench.sampler { perf = false }
    sample_until(sampler, process, "its call", is_in "recvfrom")
    assert.equal(0, look_at_leader(sampler, process))
  end)

  describe("and a busy main thread, to which ignored signals are addressed,", function()
    local function start_beside(wait)
      local box = sandbox.new()
      local source = [[#include <pthread.h>
        #include <sys/epoll.h>
        #include <unistd.h>
        void *wait(void *unused) { %s; return unused; }
        int main(void) { pthread_create(&(pthread_t){0}, 0, wait, 0); for (;;); }]]
      box:write("x.c", source:format(wait))
      sandbox.exits(0, box:sh "cc -w -pthread x.c -o x")
      return bench.spawn { box:path "x" }
    end

    it("is not stopped beside a wait that one would end", function()
      local process <close> =
        start_beside "epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1)"
      local sampler <close> = bench.sampler { perf = false }
      sample_until(sampler, process, "the wait", is_in "epoll_wait")
      assert.equal(0, look_at_leader(sampler, process))
    end)

    for what, wait in pairs { ["a harmless wait"] = "pause()", ["a busy thread"] = "for (;;)" } do
      it("is stopped beside " .. what, function()
        local process <close> = start_beside(wait)
        local sampler <close> = bench.sampler { perf = false }
        sandbox.wait_for("frames", function() return look_at_leader(sampler, process) > 0 end)
      end)
    end

    for _, call in ipairs { "readv", "getrandom" } do
      it(
        "is stopped only while a thread in " .. call .. " is, with no history to go by #asan #tsan",
        function()
          local sampler <close> = unguarded()
          local seen = calls.sample(sampler, { call, "none", "sibling" }, 0.3, 0)
          sampler:close()
          assert.is_true(seen.late ~= nil or sampler.disturbed > 0, seen.output)
        end
      )
    end
  end)

  it("stops a thread with a child, after the main thread has ended", function()
    local box = sandbox.new()
    box:write(
      "x.c",
      [[#include <pthread.h>
      #include <unistd.h>
      void *parent(void *unused) { if (!fork()) _exit(0); close(creat("ready", 0600)); for (;;); }
      int main(void) { pthread_create(&(pthread_t){0}, 0, parent, 0); pthread_exit(0); }]]
    )
    sandbox.exits(0, box:sh "cc -w -include fcntl.h -pthread x.c -o x")
    local watch <close> = stacks.watch(box, { box:path "x" }, "ptrace")
    box:await "ready"
    sandbox.await_state(watch.process.pid, "Z")
    watch:await "parent$"
  end)

  it(
    "does not stop a thread between two of its children, beside a wait that SIGCHLD would end",
    function()
      local box = sandbox.new()
      box:write(
        "x.c",
        [[#include <pthread.h>
      #include <sys/epoll.h>
      #include <sys/wait.h>
      #include <unistd.h>
      void *spawn(void *unused) { for (;;) { if (!vfork()) _exit(0); wait(0); } }
      int main(void) {
        pthread_create(&(pthread_t){0}, 0, spawn, 0);
        return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
      }]]
      )
      sandbox.exits(0, box:sh "cc -pthread x.c -o x")
      local process <close> = bench.spawn { box:path "x" }
      local sampler <close> = bench.sampler { perf = false }
      for _ = 1, 1500 do
        stacks.moment(sampler, { process.pid })
      end
      assert.is_true(process:alive())
    end
  )

  it("leaves a program alone that LeakSanitizer must trace, and says so", function()
    local box = sandbox.new()
    box:write(
      "x.c",
      "#include <time.h>\nint main(void) { while (clock() < CLOCKS_PER_SEC / 2) for (volatile int i = 0; i < 99999; i++); }"
    )
    sandbox.exits(
      0,
      box:sh "cc -fsanitize=address x.c -o shared && cc -fsanitize=address -static-libasan x.c -o static"
    )
    for _, name in ipairs { "shared", "static" } do
      local line = "benchlua run -r 1 -N --collect stacks --out out-%s ./%s 2>&1"
      sandbox.exits(0, box:sh(stacks.WITHOUT_PERF .. line:format(name, name)))
      sandbox.has(
        box:runs("out-" .. name)[1].collectors.stacks.notes[1],
        "LeakSanitizer fails under ptrace"
      )
    end
  end)

  it("stops no process that benchlua has not started, unless it is asked to", function()
    local box = sandbox.new()
    box:write(
      "x.lua",
      [[local bench = require "benchlua"
      for _, ptrace in ipairs { false, "default" } do
        local sampler <close> = bench.sampler { perf = false, ptrace = ptrace and nil }
        sampler:follow { math.tointeger(os.getenv "BUSY") }
        for _ = 1, 30 do
          sampler:order(bench.now())
          repeat bench.sleep(0.001) until sampler:take()
        end
      end]]
    )
    local busy <close> = bench.spawn { sandbox.workload "stacked", "middle", cwd = box.dir }
    box:await "ready"
    local before = stacks.waits(busy.pid)
    sandbox.exits(0, box:sh(("BUSY=%d benchlua x.lua"):format(busy.pid)))
    assert.equal(before, stacks.waits(busy.pid))
  end)
end)

describe("a sampled run that may have been harmed", function()
  it("is followed by a plain one, whose files stay", function()
    local box = sandbox.new()
    local command = [['echo "$BENCHLUA_RUN_DIR" > last; ! grep -q explain/runs/0001 last']]
    box:sh(stacks.WITHOUT_PERF .. "benchlua run -r 1 --explain --out out " .. command)
    assert.same(
      { { "stacks", "failed" }, { "plain", "ok" } },
      tables.map(box:runs "out/explain", function(run) return { run.purpose, run.status } end)
    )
    sandbox.has(box:read "last", "explain/runs/0002")
  end)

  it("is no evidence, and the answer says so", function()
    local box = sandbox.new()
    local command = stacks.awhile(sandbox.workload "stacked" .. " middle")
    sandbox.exits(0, box:sh(("benchlua run -r 1 --explain --out out '%s'"):format(command)))
    local journal = box:read "out/explain/runs.jsonl"
    box:write("out/explain/runs.jsonl", (journal:gsub('("stacks%.disturbed":)0', "%11")))
    local said = sandbox.exits(0, box:sh "benchlua report out").out
    sandbox.has(said, "Sampling disturbed the run in explain/runs/0001, so it is no evidence.")
    assert.is_nil(box:json("out/summary.json").answers[1].why.stacks)
  end)
end)
