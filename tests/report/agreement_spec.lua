-- tests/corpus/replay_spec.lua checks the same on every recording.

local analysis = require "benchlua.report.summary"
local check_agreement = require "tests.support.agreement"
local folder = require "tests.support.folder"
local reader = require "benchlua.store.reader"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"

describe("the screen, the page and the two summaries", function()
  local function made_up(axes, wall)
    local function measure(params, round) return { wall = wall(params) * (1 + round / 1000) } end
    local made = folder.results { axes = axes, measure = measure }
    local results = reader.open(folder.write(made, sandbox.new():path "out"))
    check_agreement(analysis.summarize(results), results)
  end

  it("agree where benchlua finds a second count axis", function()
    local axes = { { name = "threads", values = { 1, 2 } }, { name = "ranks", values = { 1, 4 } } }
    made_up(axes, function(params) return 8 / (params.threads * params.ranks) ^ 0.8 end)
  end)

  it("agree on the speedups of commands, whose headline names the next best", function()
    local walls = { quick = 1, slowest = 4, slow = 2 }
    made_up(
      { { name = "command", values = { "quick", "slowest", "slow" } } },
      function(params) return walls[params.command] end
    )
  end)
end)

describe("a server's and its client's CPUs", function()
  it("are the same in the tables as in the evidence", function()
    local results = recordings.open "servers-unsampled/redis-one-connection-one-cpu"
    local result = analysis.summarize(results).points[1]
    local server, client = result.sides[1].cpus_used, result.sides[2].cpus_used
    sandbox.has(
      result.bottleneck.evidence,
      ("%.2f CPUs, and the client %.2f"):format(server, client)
    )
  end)

  it("are told once, whether or not one thread was seen to be busy", function()
    local function evidence(busiest)
      local sheet =
        { busiest = busiest, workers = 1, used = 0.99, allowed = 2, peer = { used = 0.02 } }
      return require("benchlua.diagnose.causes").serial.server.evidence { sheet = sheet }
    end
    local both = "the server uses 0.99 of its 2 CPUs, and the client 0.02"
    assert.equal(both, evidence(0.8))
    assert.equal("a thread of the server is busy 90% of the time, " .. both, evidence(0.9))
  end)
end)

describe("two analyses of one folder", function()
  it("give the same explanation, to the last bit", function()
    for _, recording in ipairs(recordings.present "^chores%-ptrace/") do
      local function why() return analysis.summarize(recordings.open(recording.name)).choice[1].why end
      assert.same(assert(why()), why())
    end
  end)
end)
