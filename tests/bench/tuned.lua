-- Tunes three real programs with the examples in scripts/. Then hyperfine, or the program's own
-- client, measures the baseline and the answer again without benchlua.
--   PROGRAMS     x265, gcc or postgres; several with commas. Default: all.
--   TUNE_BUDGET  Of each tuning. With the default, 110s, a program takes about 150 s.
package.path = "./?.lua;" .. package.path

local bench = require "benchlua"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local PROGRAMS = text.split(os.getenv "PROGRAMS" or "x265,gcc,postgres", ",")
local BUDGET = os.getenv "TUNE_BUDGET" or "110s"

-- The two settings take turns, as the machine's speed wanders by more than a modest gain.
local TURNS, REPEATS = 7, 2

local function fields_of(script)
  local experiment, fields = bench.experiment, nil
  bench.experiment = function(given) fields = given end
  rawset(arg, 0, script)
  dofile(script)
  bench.experiment = experiment
  return fields
end

local function succeeds(command, env)
  local outcome = bench.spawn({ command = command, env = env, stdout = "/dev/null" }):wait()
  return outcome and outcome.status == "ok"
end

local function act(action)
  if type(action) == "function" then return action() end
  assert(not action or succeeds(action))
end

local function seconds_by_hyperfine(box, fields, params)
  params = tables.merge(params, { build = box.dir })
  if fields.build then act(template.command(fields.build, params)) end
  local command = text.command(template.command(fields.command, params))
  local input = fields.stdin and " < " .. text.shell_word(fields.stdin) or ""
  local hyperfine = "hyperfine --warmup 1 --runs %d --export-json times.json %s"
  sandbox.exits(0, box:sh(hyperfine:format(REPEATS, text.shell_word(command .. input))))
  return box:json("times.json").results[1].median
end

local function seconds_by_pgbench(box, fields, params)
  local given, rates = fields.server, {}
  local command = "exec " .. template.command(given.command, params) .. " 2> /dev/null"
  local _ <close> = bench.spawn { command = command, env = given.env, cwd = "/", user = given.user }
  sandbox.wait_for("the server", function() return succeeds(given.ready, given.env) end)
  for index = 1, REPEATS do
    assert(succeeds(fields.command .. " > " .. text.shell_word(box:path "rate"), fields.env))
    rates[index] = tonumber(box:read("rate"):match(fields.metrics.tps))
  end
  return 1 / stats.median(rates)
end

local function peers_gain(box, fields, choice)
  local seconds = fields.server and seconds_by_pgbench or seconds_by_hyperfine
  act(fields.setup)
  local _ <close> = setmetatable({}, { __close = function() act(fields.cleanup) end })
  local gains = {}
  for turn = 1, TURNS do
    gains[turn] = seconds(box, fields, choice.baseline) / seconds(box, fields, choice.params)
  end
  return stats.median(gains)
end

for _, name in ipairs(PROGRAMS) do
  local box, script = sandbox.new(), ("%s/scripts/tune-%s.lua"):format(sandbox.root, name)
  local tuning = "TUNE_BUDGET=%s benchlua %s --quiet --out out"
  print("\n" .. box:sh(tuning:format(BUDGET, text.shell_word(script))).out)
  local fields, summary = fields_of(script), box:json "out/summary.json"
  local choice = summary.choice[1]
  figures.title(("%s, with %d knobs"):format(name, #tables.keys(fields.tune)))
  figures.row("combinations tried", choice.searched)
  figures.row("a gain is confirmed", choice.gain and 1 or 0, { at_least = 1 })
  if choice.gain then
    figures.row("gain", choice.gain)
    figures.row("  its interval, from", choice.gain_ci[1], { at_least = 1.001 })
    figures.row("  to", choice.gain_ci[2])
    local peer = fields.server and "pgbench alone" or "hyperfine"
    figures.row("gain by " .. peer, peers_gain(box, fields, choice), { at_least = 1.02 })
  end
  if fields.check then
    local function is_wrong(it) return it.params.opt == "-Ofast" and it.ruled_out end
    local is_out = tables.find(summary.points, is_wrong) and (choice.params or {}).opt ~= "-Ofast"
    figures.row("-Ofast is ruled out", is_out and 1 or 0, { at_least = 1 })
  end
end
figures.finish()
