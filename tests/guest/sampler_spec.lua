local bench = require "benchlua"
local calls = require "tests.support.calls"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

-- One thread works for 1.5 s by the clock, while the others wait for it.
local function explain_short_run()
  local source = [[command = "timeout 1.5 %s serial-start {threads} 100 600", accept = { 124 },
    sweep = { threads = { 1, 16 } }, explain = true]]
  local box = guest.experiment(source:format(sandbox.cause "phases")).box
  sandbox.exits(0, box:sh "benchlua explain out threads=16")
  local why = box:json("out/summary.json").scaling[1].why
  assert.equal("parse_input", (why.where[1] or {}).name, why.missing or why.text)
  return box:runs("out/explain")[1].collectors.stacks.details.source
end

describe("the sampler, for a user on 16 CPUs #guest", function()
  it(
    "names the code of a run of 1.5 s with ptrace",
    function() assert.equal("ptrace", explain_short_run()) end
  )

  it("names it with perf events, where those are allowed", function()
    local _ <close> = guest.set("/proc/sys/kernel/perf_event_paranoid", 2)
    assert.equal("perf", explain_short_run())
  end)

  it("lets a large fallocate end, though this kernel starts it anew after each stop", function()
    local sampler <close> = bench.sampler()
    local cell = tables.find(calls.matrix(), function(each) return each[1] == "fallocate" end)
    assert.matches("^ok", calls.sample(sampler, cell, 0.01, 0.01).output)
  end)
end)
