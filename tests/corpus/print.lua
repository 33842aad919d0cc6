-- `make replay`: prints the verdicts on the corpus, and fails if a score is below the floor.
--   CASES  Lua patterns, with commas, that pick recordings by GROUP/CASE. Each is then listed.
package.path = "./?.lua;" .. package.path

local core = require "benchlua.core"
local replay = require "tests.corpus.replay"
local sandbox = require "tests.support.sandbox"
local score = require "tests.corpus.score"
local tables = require "benchlua.base.tables"

local CASES = os.getenv "CASES"

local function section(title, heading, lines)
  print(
    ("\n%s\n%s"):format(title, lines[1] and heading .. "\n" .. table.concat(lines, "\n") or "None.")
  )
end

local began = core.now()
local replayed = replay.run(CASES)
local seconds = core.now() - began
sandbox.clean()
assert(replayed[1], "CASES picks no recording")

local listed = tables.filter(
  replayed,
  function(it) return CASES or it.case.cause and not it.now.right end
)
section(
  CASES and "Verdicts" or "Verdicts that are not the label",
  score.HEADING,
  tables.map(listed, function(it) return score.line(it.name, it.now) end)
)
section("Verdicts that have changed", score.HEADING, replay.changes(replayed))

local both, SOURCES = replay.by_source(replayed), "%-28s %-16s %s"
local differing = tables.filter(both, function(it) return it.perf ~= it.ptrace end)
if both[1] then
  section(
    ("The sources agree on %d of %d constructed cases. Those on which they differ:"):format(
      #both - #differing,
      #both
    ),
    SOURCES:format("case", "perf events", "ptrace"),
    tables.map(differing, function(it) return SOURCES:format(it.name, it.perf, it.ptrace) end)
  )
end

local rows = replay.scores(replayed)
section(
  "Scores on cases that the rules were tuned on (model-labelled; errors in points)",
  replay.SCORE_HEADING,
  tables.map(rows, replay.score_line)
)
print(("\n%d recordings were replayed in %.1f s."):format(#replayed, seconds))
os.exit(not tables.find(rows, function(row) return row.is_lower end))
