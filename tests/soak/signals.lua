-- Signals at random moments of a sweep, each followed by resume. SIGNALS=20 makes it shorter.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local point = require "benchlua.model.point"
local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"

local WANTED, GRACE = tonumber(os.getenv "SIGNALS") or 200, 0.1

local COMMANDS = [[
local bench = require "benchlua"
bench.experiment {
  runs = 4, sweep = { threads = { 1, 2, 3 }, load = { 0, 10 } }, grace = 0.1, warmup = 0,
  command = "(setsid sleep 600 &); sleep 0.0{threads}",
  collectors = { "system", "threads", bench.statcmd("sleep", { 600 }) },
  setup = "setsid sleep 600 & sleep 0.02", prepare = "setsid sleep 600 &", conclude = "true", cleanup = "sleep 0.02",
}]]

local SERVED = [[
require("benchlua").experiment {
  server = { %s }, command = %q,
  runs = 4, sweep = { setting = { 10, 20, 30 }, n = { 1, 2 } }, grace = 0.1, warmup = %d,
}]]

-- Each script has PLANNED runs. `latest` is the latest moment for a signal, in seconds.
local PLANNED = 24
local SUBJECTS = {
  { name = "commands", signals = WANTED, latest = 0.8, script = function() return COMMANDS end },
  {
    name = "redis as a daemon",
    signals = WANTED // 2,
    latest = 0.8,
    script = function()
      local server = servers.redis "--daemonize yes --pidfile pid --hz {setting}"
      return SERVED:format(server, servers.BENCHMARK .. "-t get -n {n}000", 1)
    end,
  },
  {
    name = "PostgreSQL",
    signals = WANTED // 4,
    latest = 1.5,
    script = function(box)
      local server, pgbench = servers.postgres(box, "-N {setting} -c fsync=off")
      return SERVED:format(server, pgbench .. "-S -C -c {n} -t 5", 0)
    end,
  },
}

math.randomseed(1)
local sent, survivors, lost, doubled, wrong_status

local function count_survivors(box, killed)
  local deadline = bench.now() + (killed and 2 * GRACE + 0.5 or 0)
  while next(servers.survivors(box)) and bench.now() < deadline do
    bench.sleep(0.01)
  end
  for _ in pairs(servers.survivors(box)) do
    survivors = survivors + 1
  end
end

local function sweep_to_the_end(subject)
  local box = sandbox.new()
  box:write("x.lua", subject.script(box))
  repeat
    local before = (box:read "out/runs.jsonl" or ""):match "^.*\n" or ""
    local job = box:start(
      box:exists "out/experiment.json" and "exec benchlua resume out"
        or "exec benchlua x.lua --out out"
    )
    local signal = ({ { "INT", 130 }, { "TERM", 143 }, { "KILL", 137 } })[math.random(3)]
    bench.sleep(math.random() ^ 2 * subject.latest)
    if sent < subject.signals then job:signal(signal[1]) end
    local result = job:wait()
    if result.status == signal[2] then sent = sent + 1 end
    if result.status ~= signal[2] and result.status ~= 0 then
      wrong_status = wrong_status + 1
      print(result.status, result.err)
      break
    end
    count_survivors(box, signal[1] == "KILL")
    if (box:read "out/runs.jsonl" or ""):sub(1, #before) ~= before then lost = lost + 1 end
  until result.status == 0
  local places, numbers, measured = {}, {}, 0
  for _, run in ipairs(box:runs()) do
    local place = run.status == "ok" and run.round .. point.key(run.params)
    if numbers[run.run] or places[place] then doubled = doubled + 1 end
    if place and not places[place] then measured = measured + 1 end
    numbers[run.run], places[place or {}] = true, true
  end
  lost = lost + PLANNED - measured
  sandbox.clean()
end

for _, subject in ipairs(SUBJECTS) do
  sent, survivors, lost, doubled, wrong_status = 0, 0, 0, 0, 0
  while sent < subject.signals and wrong_status == 0 do
    sweep_to_the_end(subject)
  end
  local title = "%s: %d signals (INT, TERM, KILL) at random moments, each followed by resume"
  figures.title(title:format(subject.name, sent))
  figures.row("survivors", survivors, { at_most = 0 })
  figures.row("lost runs", lost, { at_most = 0 })
  figures.row("doubled runs", doubled, { at_most = 0 })
  figures.row("other exit statuses than 0 or the signal's", wrong_status, { at_most = 0 })
end
figures.finish()
