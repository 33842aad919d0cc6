-- How often `ab` and `bisect` are right on real processes beside bursts of other load, with runs of
-- 0.4 s, a budget of 60 s and `--fail-above 3%`. It takes about half an hour.
--   PARTS=project,bisect,c,python,unchanged   the parts to run
--   TRIES=20   of each regression; the unchanged program gets twice as many, and bisect half
--   KEEP=DIR   keeps each try's results folder there
-- Two tries run at a time. Each has one CPU, which it shares with its own bursts.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local history = require "tests.support.history"
local json = require "benchlua.base.json"
local lfs = require "lfs"
local regressions = require "tests.support.regressions"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local PARTS = text.split(os.getenv "PARTS" or "project,bisect,c,python,unchanged", ",")
local TRIES, KEEP = math.tointeger(os.getenv "TRIES") or 20, os.getenv "KEEP"
local COUNTS =
  { project = 1, bisect = TRIES // 2, c = TRIES, python = TRIES, unchanged = 2 * TRIES }

-- For about 40% of the time, a load of 23 to 50% slows the program by 30 to 100%.
local BURSTS = [[
local bench = require "benchlua"
while true do
  bench.sleep(1 + 6 * math.random())
  local burner <close> = bench.burn { percent = 23 + 27 * math.random(), cpus = bench.cpus() }
  bench.sleep(0.5 + 4.5 * math.random())
end
]]

local function judge(box, words, program)
  local line = "benchlua %s -q --out ../out --fail-above 3%% --budget 60s --build '%s' '%s'"
  local began = bench.now()
  local status = history.sh(box, line:format(words, program.build, program.command)).status
  local change = box:json("out/summary.json").change
  local point, first = change.points[1], (change.functions or {})[1]
  local found = { status = status, ratio = point.ratio, pairs = point.pairs }
  found.commit, found.named, found.seconds =
    change.commit, first and first.name, bench.now() - began
  return found
end

-- The peers make as many runs of each side as `ab` did, one side after the other.
local function with_peers(box, found)
  local function each_side(commands)
    local loop = "for side in 1 0; do mkdir -p ../$side; (cd ../$side; %s); done"
    history.make(box, loop:format(commands))
  end
  each_side("git -C ../repo show HEAD~$side:app.c > app.c; " .. regressions.c.build)
  local hyperfine = "hyperfine -N -r %d 1/app 0/app --export-json means.json"
  sandbox.exits(0, box:sh(hyperfine:format(found.pairs)))
  local old, new = table.unpack(box:json("means.json").results)
  each_side(("benchlua run -q -r %d --out out ./app"):format(found.pairs))
  found.hyperfine = new.mean / old.mean > 1.03 and 1 or 0
  found.compare = box:sh("benchlua compare 1/out 0/out --fail-above 3%").status
  return found
end

local function regression(box, try, program)
  local grown = regressions.function_of(try)
  regressions.plant(box, program, 1, 1, grown)
  return tables.merge(judge(box, "ab HEAD~1..HEAD", program), { grown = grown })
end

local function bisection(box, program, planted)
  local found = judge(box, "bisect HEAD~32..HEAD --no-explain", program)
  found.commit = found.commit and (found.commit == planted and "right" or "wrong")
  return found
end

local TRY = {}

function TRY.c(box, try) return with_peers(box, regression(box, try, regressions.c)) end

function TRY.python(box, try) return regression(box, try, regressions.python) end

function TRY.unchanged(box)
  regressions.plant(box, regressions.c, 1, math.huge)
  return with_peers(box, judge(box, "ab HEAD~1..HEAD", regressions.c))
end

function TRY.bisect(box, try)
  local first, grown = try * 13 % 32 + 1, regressions.function_of(try)
  return bisection(box, regressions.c, regressions.plant(box, regressions.c, 32, first, grown))
end

function TRY.project(box)
  return bisection(box, regressions.project, regressions.plant_in_project(box))
end

local function make_try(part, try, name)
  -- For each try, since the machine's speed wanders.
  regressions.calibrate(part == "python" and regressions.python or regressions.c)
  local box = sandbox.new()
  box.patience = 3600
  local _ <close> = bench.spawn { sandbox.benchlua, box:write("bursts.lua", BURSTS) }
  local found = json.encode(TRY[part](box, try))
  if KEEP then sandbox.exits(0, box:sh(text.command { "cp", "-R", "out", KEEP .. "/" .. name })) end
  sandbox.clean()
  return found
end

-- A lane takes the next try for which nobody has made a folder, and leaves its outcome there.
local function run_lane(shared)
  for _, part in ipairs(PARTS) do
    for try = 1, COUNTS[part] do
      local name = part .. try
      if lfs.mkdir(shared .. "/" .. name) then
        local found = make_try(part, try, name)
        local file <close> = assert(io.open(("%s/%s/found.json"):format(shared, name), "w"))
        file:write(found)
        io.stderr:write(("%s %s\n"):format(name, found))
      end
    end
  end
end

if os.getenv "LANE" then return run_lane(os.getenv "LANE") end

local shared = sandbox.new()
local lanes = tables.map(tables.first(bench.cpus(), 2), function(cpu)
  local command = { "taskset", "-c", tostring(cpu), sandbox.benchlua, "tests/bench/revisions.lua" }
  return bench.spawn { command = command, env = { LANE = shared.dir } }
end)
for _, lane in ipairs(lanes) do
  assert(not lane:wait().error, "a try could not be made")
end

local function row(part, label, holds, target)
  local count = 0
  for try = 1, COUNTS[part] do
    count = count + (holds(shared:json(part .. try .. "/found.json")) and 1 or 0)
  end
  figures.row(("%s, of %d"):format(label, COUNTS[part]), count, target)
end

local function gate_rows(part, target)
  row(part, "ab fails it", function(it) return it.status == 1 end, target)
  row(part, "ab cannot tell", function(it) return it.status == 2 end)
  if part == "python" then return end
  row(part, "hyperfine's means fail it", function(it) return it.hyperfine == 1 end)
  row(part, "compare fails it", function(it) return it.compare == 1 end)
  row(part, "compare cannot tell", function(it) return it.compare == 2 end)
end

local TITLES = {
  c = "A regression of 6% in C",
  python = "A regression of 6% in Python",
  unchanged = "An unchanged program",
  bisect = "A regression of 6% among 32 commits",
  project = "A regression in this project's own history",
}

for _, part in ipairs(PARTS) do
  local most = { at_least = 0.9 * COUNTS[part] }
  figures.title(TITLES[part])
  if part == "unchanged" then
    gate_rows(part, { at_most = COUNTS[part] // 40 })
  elseif regressions[part] and part ~= "project" then
    gate_rows(part, most)
    row(part, "the function that grew is first", function(it) return it.named == it.grown end, most)
    row(part, "another is first", function(it) return it.named and it.named ~= it.grown end)
  else
    row(part, "bisect finds the commit", function(it) return it.commit == "right" end, most)
    row(part, "it names a wrong one", function(it) return it.commit == "wrong" end, { at_most = 0 })
  end
end
figures.finish()
