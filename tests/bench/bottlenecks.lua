-- How often the bottleneck's kind is right: on workloads built to have one, and on real programs.
-- tests/corpus/live.lua describes CASES, REPEATS (5, and 2 for real programs), KEEP and RESCORE.
package.path = "./?.lua;" .. package.path

local figures = require "tests.support.figures"
local live = require "tests.corpus.live"

live.figures("Bottlenecks of constructed workloads", live.verdicts("bottlenecks-constructed", 5), {
  right = { at_least = 95, aim = 100 },
})
live.figures(
  "Bottlenecks of real workloads (model-labelled)",
  live.verdicts("bottlenecks-real", 2),
  {
    right = { at_least = 85, aim = 95 },
  }
)
live.check_scored()
figures.finish()
