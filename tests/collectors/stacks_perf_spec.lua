local bench = require "benchlua"
local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"

local STACKED = sandbox.workload "stacked"

-- Samples a crowd of busy threads until each has shown its stack, and prints how many have not.
local CROWD = [[local bench = require "benchlua"
  local count = math.tointeger(os.getenv "COUNT")
  local crowd <close> = bench.spawn { "nice", "-n", "19", "./stacked", "crowds", tostring(count), "0" }
  local sampler <close>, seen = bench.sampler(), {}
  while count > 0  do
    sampler:follow { crowd.pid }
    sampler:order(bench.now())
    local moment
    repeat bench.sleep(0.005); moment = sampler:take() until moment
    for index, stack in ipairs(moment.stacks) do
      local frames, tid = stack and sampler:frames(stack) or {}, moment.threads[index].tid
      if frames[3] and frames[3].name == "worker" and not seen[tid] then seen[tid], count = true, count - 1 end
    end
  end
  print(sampler.source, count, sampler.denied)]]

local allowed = stacks.SOURCES[1] == "perf" and it or pending

describe("perf events #asan", function()
  allowed("attach to a running thread and never stop it, even when samples are lost", function()
    local box = sandbox.new()
    local busy <close> = bench.spawn { STACKED, "middle", cwd = box.dir }
    box:await "ready"
    local before, sampler <close> = stacks.waits(busy.pid), bench.sampler()
    local whole, last = 0, nil
    sandbox.wait_for("stacks", function()
      sampler:follow { busy.pid }
      sampler:order(bench.now() + 0.0005)
      bench.sleep(0.01) -- its timer fires many times, and the buffer holds one
      local moment = sandbox.wait_for("the moment", function() return sampler:take() end)
      last = moment.stacks[1] or last
      whole = whole + (stacks.path(sampler:frames(last)):find "^_start;.*main;middle" and 1 or 0)
      return whole == 20
    end)
    assert.equal(before, stacks.waits(busy.pid))
  end)

  allowed("take a larger buffer for a stack that does not fit", function()
    local box = sandbox.new()
    box:write(
      "deep.c",
      [[void inner(volatile char *p) { for (;;) p[0]++; }
      void outer(void) { volatile char locals[48 << 10]; inner(locals); }
      int main(void) { outer(); }]]
    )
    sandbox.exits(0, box:sh "cc deep.c -o deep")
    local watch <close> = stacks.watch(box, { "./deep" })
    watch:await "^_start;.*main;outer;inner$"
  end)

  -- A user may lock 516 KiB for each CPU, and a thread's buffers take at least 20.
  -- All of a user's processes share that allowance.
  local on_small_machine = #core.cpus() <= 8 and allowed or pending
  on_small_machine(
    "give every thread its turn when too little memory may be locked #alone",
    function()
      local box = sandbox.new()
      box:write("x.lua", CROWD)
      sandbox.exits(0, box:sh(("chmod 777 .; cp %q %q ."):format(sandbox.benchlua, STACKED)))
      local user = core.uid == 0 and "setpriv --reuid=nobody --regid=nogroup --clear-groups" or ""
      local line = ("ulimit -l 0; COUNT=%d %s ./benchlua x.lua"):format(30 * #core.cpus(), user)
      local out = sandbox.exits(0, box:sh(line)).out
      if out:find "^ptrace" then return pending "perf events are for root alone" end
      assert.equal("perf\t0\t0\n", out)
    end
  )

  allowed("are what `benchlua doctor` names, or else ptrace", function()
    local box = sandbox.new()
    sandbox.has(
      box:sh("benchlua doctor").out:gsub("%s+", " "),
      "From perf events, which stop nothing"
    )
    sandbox.has(
      box:sh(stacks.WITHOUT_PERF .. "benchlua doctor").out:gsub("%s+", " "),
      "From ptrace, as perf events are denied"
    )
  end)
end)

describe("a sampled run records its source #asan #tsan:", function()
  for _, source in ipairs(stacks.SOURCES) do
    it(source, function()
      local box = sandbox.new()
      local line = ("%s benchlua run -r 1 --collect stacks --out out '%s'"):format(
        source == "perf" and "" or stacks.WITHOUT_PERF,
        stacks.awhile "stacked middle"
      )
      sandbox.exits(0, box:sh(line))
      assert.equal(source, box:runs()[1].collectors.stacks.details.source)
      assert.truthy(
        tables.find(
          stacks.read(box:read "out/runs/0001/stacks.jsonl").frame,
          function(frame) return frame.name == "leaf" end
        )
      )
    end)
  end
end)
