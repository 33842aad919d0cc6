-- Signals at random moments of a sweep, each followed by resume. SIGNALS=20 makes it shorter.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local point = require "benchlua.model.point"
local sandbox = require "tests.support.sandbox"

local WANTED, PLANNED, GRACE = tonumber(os.getenv "SIGNALS") or 200, 24, 0.1
local SCRIPT = [[
local bench = require "benchlua"
bench.experiment {
  runs = 4, sweep = { threads = { 1, 2, 3 }, load = { 0, 10 } }, grace = 0.1, warmup = 0,
  command = "(setsid sleep 600 &); sleep 0.0{threads}",
  collectors = { "system", "threads", bench.statcmd("sleep", { 600 }) },
  setup = "setsid sleep 600 & sleep 0.02", prepare = "setsid sleep 600 &", conclude = "true", cleanup = "sleep 0.02",
}]]

math.randomseed(1)
local sent, survivors, lost, doubled, wrong_status = 0, 0, 0, 0, 0

local function count_survivors(box, killed)
  local deadline = bench.now() + (killed and 2 * GRACE + 0.5 or 0)
  while next(box:processes()) and bench.now() < deadline do
    bench.sleep(0.01)
  end
  for _ in pairs(box:processes()) do
    survivors = survivors + 1
  end
end

while sent < WANTED do
  local box = sandbox.new()
  box:write("x.lua", SCRIPT)
  repeat
    local before = (box:read "out/runs.jsonl" or ""):match "^.*\n" or ""
    local job = box:start(
      box:exists "out/experiment.json" and "exec benchlua resume out"
        or "exec benchlua x.lua --out out"
    )
    local signal = ({ { "INT", 130 }, { "TERM", 143 }, { "KILL", 137 } })[math.random(3)]
    bench.sleep(math.random() ^ 2 * 0.8)
    if sent < WANTED then job:signal(signal[1]) end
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

figures.title(
  ("%d signals (INT, TERM, KILL) at random moments, each followed by resume"):format(sent)
)
figures.row("survivors", survivors, { at_most = 0 })
figures.row("lost runs", lost, { at_most = 0 })
figures.row("doubled runs", doubled, { at_most = 0 })
figures.row("other exit statuses than 0 or the signal's", wrong_status, { at_most = 0 })
figures.finish()
