local sandbox = require "tests.support.sandbox"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- The objective is a number that the command prints, so no verdict depends on the clock.
local RUN =
  "benchlua run -r 2 --collect none -L mode a,b --metric 'cost=cost (%d+)' --minimize cost "

describe("a pipeline", function()
  it("in which a stage crashes neither wins nor passes the gate", function()
    local box = sandbox.new()
    local command = [['sh stage {mode} | cat']]
    box:write("stage", "[ $1 = a ] && echo cost 9 || echo cost 1\n")
    exits(0, box:sh(RUN .. "--out old " .. command))
    box:write("stage", "[ $1 = a ] && echo cost 9 || { echo cost 1; kill -SEGV $$; }\n")
    exits(0, box:sh(RUN .. "--out new " .. command))
    assert.equal("b", box:json("old/summary.json").choice[1].params.mode)
    local summary = box:json "new/summary.json"
    assert.equal("a", summary.choice[1].params.mode)
    has(summary.answers[1].headline, "mode b in 2 of 2 runs (Segmentation fault)")
    exits(1, box:sh "benchlua compare old new --fail-above 5%")
  end)

  it("whose first stage ends by SIGPIPE is sound", function()
    local box = sandbox.new()
    exits(0, box:sh(RUN .. [[--out out 'yes cost $(echo {mode} | tr ab 91) | head -n 1']]))
    local summary = box:json "out/summary.json"
    assert.equal("b", summary.choice[1].params.mode)
    lacks(summary.answers[1].headline, "crashed")
  end)
end)
