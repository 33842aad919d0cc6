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

    -- On a stream, the kernel can tear several of its messages at once. Only the guard helps then.
    local function is_completed(cell)
      return cell[3] == "own" and cell[2] ~= "short" and call ~= "recvmmsg" and call ~= "fallocate"
    end
    for _, cell in ipairs(cells_of(call, is_completed)) do
      it("when ptrace stops it at will, amid ignored signals, with timeout " .. cell[2], function()
        local sampler <close> = unguarded()
        assert.matches("^ok", calls.sample(sampler, cell, 0.05, 0).output)
        assert.equal(0, sampler.disturbed)
      end)
    end
  end)
end

describe("ptrace", function()
  local function start(box, ...)
    return bench.spawn { command = { sandbox.workload "calls", ... }, stdout = box:path "out" }
  end

  local function sample_until(sampler, process, what, happened)
    sandbox.wait_for(what, function() return happened(stacks.moment(sampler, { process.pid })) end)
  end

  local function shows(wanted)
    return function(moment)
      return tables.find(moment.stacks, function(stack) return stack and wanted(stack) end)
    end
  end

  it("does stop a thread inside a transfer, if nothing guards it", function()
    local sampler <close>, box = unguarded(), sandbox.new()
    local process <close> = start(box, "readv", "none", "none", "600")
    sample_until(
      sampler,
      process,
      "a stop in readv",
      shows(function(stack) return stack.call == "readv" end)
    )
    assert.same({ true, "" }, { process:alive(), box:read "out" })
  end)

  it("owns up to a transfer whose timeout it has renewed", function()
    local sampler <close> = unguarded()
    local process <close> = start(sandbox.new(), "recv", "short", "none", "600")
    sample_until(sampler, process, "a disturbance", function() return sampler.disturbed > 0 end)
  end)

  for what, arguments in pairs {
    ["a thread that was seen in a transfer with a timeout"] = {
      "recvfrom",
      "recv",
      "short",
      "none",
    },
    ["a main thread whose sibling an ignored signal would wake"] = {
      "epoll_wait",
      "epoll_wait",
      "short",
      "sibling",
    },
  } do
    it("no longer stops " .. what, function()
      local process <close> = start(sandbox.new(), arguments[2], arguments[3], arguments[4], "600")
      local sampler <close> = bench.sampler { perf = false }
      sample_until(
        sampler,
        process,
        "its call",
        shows(function(stack) return stack.call == arguments[1] end)
      )
      local spared = 0
      sample_until(sampler, process, "moments", function(moment)
        for index, stack in ipairs(moment.stacks) do
          if stack and stack.state == "running" and moment.threads[index].tid == process.pid then
            assert.equal("", stack.sites)
          end
        end
        spared = spared + sampler.running
        return spared >= 30
      end)
    end)
  end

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
    sandbox.exits(
      0,
      box:sh(
        ("STAY=0.6 benchlua run -r 1 --explain --out out '%s middle'"):format(
          sandbox.workload "stacked"
        )
      )
    )
    local journal = box:read "out/explain/runs.jsonl"
    box:write("out/explain/runs.jsonl", (journal:gsub('("stacks%.disturbed":)0', "%11")))
    local said = sandbox.exits(0, box:sh "benchlua report out").out
    sandbox.has(said, "Sampling disturbed the run in explain/runs/0001, so it is no evidence.")
    assert.is_nil(box:json("out/summary.json").answers[1].why.stacks)
  end)
end)
