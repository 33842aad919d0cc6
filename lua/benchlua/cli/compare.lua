-- `benchlua compare OLD NEW`: what changed between two results folders, and a regression gate.

local align = require "benchlua.run.metrics.align"
local compare = require "benchlua.app.compare"
local comparison = require "benchlua.report.comparison"
local fault = require "benchlua.base.fault"
local gates = require "benchlua.measure.gate"
local judging = require "benchlua.cli.judging"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local rebuilt = require "benchlua.run.rebuilt"
local screen = require "benchlua.base.screen"
local shared = require "benchlua.store.shared"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal.comparison"

local function open(dir)
  local results = shared.of(reader.open(dir))
  if results.experiment.watched then
    fault.raise("%s was recorded by `benchlua watch`, so it has no timed result to compare", dir)
  end
  for _, note in ipairs(results.notes) do
    screen.warn(("%s: %s"):format(dir, note))
  end
  return results
end

return {
  summary = "Compare two results folders, and fail on a regression.",
  about = "It calls a point faster or slower only if the noise cannot explain the difference. "
    .. "Measure both on one machine, with 6 runs or more. For two revisions of git, `benchlua "
    .. "ab` is surer, because it interleaves their runs.",
  examples = {
    "benchlua run -r 10 --explain --out before './app input'",
    "benchlua run -r 10 --explain --out after './app input'",
    "benchlua compare before after --fail-above 5%",
  },
  has_nothing_to_stop = true,

  define = function(command)
    command:argument("old", "The results folder to compare against."):argname "OLD"
    command:argument("new", "The results folder to judge."):argname "NEW"
    command:option("--fail-above"):argname("PERCENT"):description(
      "Exit 1 if a point is clearly slower by more than this, or has a run that failed; "
        .. "exit 2 if the runs are too few to tell, or the machine differed."
    )
    command:flag("--markdown", "Print Markdown, for a pull request.")
  end,

  run = function(options)
    local limit = options.fail_above and judging.limit(options.fail_above)
    local old, new = open(options.old), open(options.new)
    align(old, new)
    local found = compare.results(old, new)
    found.unchanged = rebuilt.unchanged(old, new)
    local gate = limit and gates.of(found, limit)
    local style = tables.merge(publish.style(), { again = options.words, gate = gate })
    style.old, style.new, style.lines =
      options.old, options.new, style.lines - 2 * (#old.notes + #new.notes)
    screen.print(((options.markdown and comparison.markdown or terminal.render)(found, style)))
    return gate and gates.STATUS[gate.outcome] or 0
  end,
}
