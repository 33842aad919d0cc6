local bench = require "benchlua"
local sandbox = require "tests.support.sandbox"
local watching = require "tests.support.watching"

describe("benchlua watch with Yama at 1 #guest", function()
  it("says why there are no stacks, and gives the rest", function()
    local box = sandbox.new()
    local busy <close> = bench.spawn { "sha256sum", "/dev/zero" }
    local job = watching.start(box, busy.pid, "out")
    sandbox.exits(0, box:sh("seen stacks 10 " .. busy.pid))
    job:signal "INT"
    local out = sandbox.exits(0, job:wait()).out:gsub("%s+", " ")
    sandbox.has(out, "only the threads' states, because kernel.yama.ptrace_scope is 1")
    local run, summary = box:runs()[1], box:json "out/summary.json"
    assert.same({ 1, 1 }, { run.metrics["stacks.denied"], run.metrics["threads.count"] })
    assert.is_true(run.user > 0)
    assert.same({}, summary.answers[1].why.where)
    assert.is_true(box:exists "out/report.html" and busy:alive())
  end)

  it("refuses another user's process, and a thread of the kernel", function()
    local box = sandbox.new()
    sandbox.has(sandbox.exits(2, box:sh "benchlua watch 1").err, "belongs to root")
    sandbox.has(sandbox.exits(2, box:sh "benchlua watch 2").err, "a thread of the kernel")
  end)
end)
