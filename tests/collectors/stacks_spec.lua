local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"

local function run(box, command, collector)
  local script = "bench.experiment { command = %q, runs = 1, warmup = 0, collectors = { %s } }"
  sandbox.exits(0, box:script(script:format(command, collector or '"stacks"')))
  local record = box:runs()[1]
  assert.same({}, { record.collectors.stacks.error, record.collectors.stacks.notes })
  return record,
    stacks.read(box:read "out/runs/0001/stacks.jsonl"),
    box:read "out/runs/0001/stacks.folded"
end

local function weight(folded, pattern)
  local sum = 0
  for path, milliseconds in folded:gmatch "([^\n]*) (%d+)\n" do
    sum = sum + (path:find(pattern) and tonumber(milliseconds) / 1000 or 0)
  end
  return sum
end

describe("stacks #asan", function()
  it("records a tree's running and blocked threads, with their ranks #tsan", function()
    local command = [[PMI_RANK=3 SLURM_PROCID=0 stacked crowds 1 1 & crowd=$!; stacked locks &
      until set -- /proc/$crowd/task/*; [ $# = 3 ]; do sleep 0.01; done
      seen stacks 40 $!; kill $crowd $!; wait; seen stacks 5]]
    local record, read, folded = run(sandbox.new(), command)
    local metrics = record.metrics
    assert.same(
      { #read.t, #read.thread, 0 },
      { metrics["stacks.samples"], metrics["stacks.threads"], metrics["stacks.denied"] }
    )
    local ranked = tables.filter(read.thread, function(thread) return thread.rank == 3 end)
    assert.is_true(
      #ranked >= 2 and ranked[1].pid == ranked[2].pid and ranked[1].tid ~= ranked[2].tid
    )
    for _, path in ipairs {
      "^stacked;.*;worker;middle;leaf$",
      "^stacked;.*;waiter;awaits;.*;%[blocked: futex%]$",
      "^stacked;_start;.*;main;locks;.*;%[blocked: futex%]$",
    } do
      assert.is_true(weight(folded, path) > 0, path)
    end
    -- The thread that waits for the lock does so throughout 40 looks, which are 4 ms apart or more.
    local locked = weight(folded, ";main;locks;")
    assert.is_true(locked > 0.1 and locked <= record.wall)

    local now, gaps = {}, {}
    for index, moment in ipairs(read.t) do
      for at = 1, #moment.changes, 2 do
        local thread, stack = table.unpack(moment.changes, at, at + 1)
        assert.not_equal(now[thread], stack)
        now[thread] = stack
      end
      if index > 1 then gaps[math.floor((moment.t - read.t[index - 1].t) * 1000)] = true end
    end
    assert.equal(0, now[ranked[2].thread])
    assert.is_true(#tables.keys(gaps) > 5 and read.started > 0)
  end)

  it("takes Slurm's number for a rank only in a step of several tasks", function()
    local function rank(variables)
      local _, read = run(sandbox.new(), stacks.awhile(variables .. " stacked sleeps"))
      return tables.find(read.thread, function(thread) return thread.program == "stacked" end).rank
    end
    assert.is_nil(rank "SLURM_PROCID=0")
    assert.is_nil(rank "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1")
    assert.equal(2, rank "SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4")
  end)

  it(
    "writes its files for the shortest run, at a fixed interval too",
    function() run(sandbox.new(), "true", 'bench.collector("stacks", { interval = 0.001 })') end
  )

  it("is read in part if it is large, with every change that led up to a moment", function()
    local box, lines =
      sandbox.new(),
      { '{"frame":1,"name":"f"}', '{"thread":1,"pid":1,"tid":1}', '{"thread":2,"pid":1,"tid":2}' }
    for id = 1, 2 do
      lines[#lines + 1] = ('{"stack":%d,"frames":[1],"state":"running","call":"c%d"}'):format(
        id,
        id
      )
    end
    for t = 1, 200000 do
      local changes = t == 1001 and "1,1,2,2" or ("1,%d"):format(2 - t % 2)
      lines[#lines + 1] = ('{"t":%d.000000,"changes":[%s]}'):format(t, changes)
    end
    local path = box:write("stacks.jsonl", table.concat(lines, "\n") .. "\n")
    local recording, now = assert(require("benchlua.store.stacks").read(path)), {}
    for _, moment in ipairs(recording.moments) do
      for at = 1, #moment.changes, 2 do
        now[moment.changes[at]] = moment.changes[at + 1]
      end
      assert(now[1] == 2 - moment.t % 2 and now[2] == (moment.t > 1000 and 2 or nil), moment.t)
    end
    assert.is_true(#recording.moments < 100000 and recording.moments[#recording.moments].t > 199990)
    assert.same({ "c2", "f" }, { recording.stacks[2].call, recording.stacks[2].frames[1].name })
  end)

  it("keeps a symbol's name as text", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2")
    box:write("stacked", (box:read("stacked"):gsub("\0middle\0", '\0;"\n\255<b\0')))
    local _, read, folded = run(box, stacks.awhile "./stacked interrupted")
    assert.truthy(tables.find(read.frame, function(frame) return frame.name == ';"\n\\xff<b' end))
    sandbox.has(folded, ';handler;:"\\n\\xff<b;leaf ')
  end)

  it("asks no server for debug files", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2 -g -Wl,--build-id")
    local id = box:sh("readelf -n stacked").out:match "Build ID: (%x+)"
    box:write(("server/buildid/%s/debuginfo"):format(id), box:read "stacked")
    local line = 'strip stacked; DEBUGINFOD_URLS="file://$PWD/server" HOME="$PWD" benchlua '
      .. ("run -r 1 --collect stacks --out out 'printenv DEBUGINFOD_URLS; %s'"):format(
        stacks.awhile "./stacked middle"
      )
    sandbox.exits(0, box:sh(line))
    sandbox.has(box:read "out/runs/0001/stdout", "/server")
    sandbox.has(box:read "out/runs/0001/stacks.folded", ";stacked+0x")
    sandbox.lacks(box:read "out/runs/0001/stacks.folded", "leaf")
  end)

  it("is tried by `benchlua collectors`, which leaves no file", function()
    local box = sandbox.new()
    assert.matches("here +works", sandbox.exits(0, box:sh "benchlua collectors stacks").out)
    assert.equal("", box:sh("ls").out)
  end)
end)
