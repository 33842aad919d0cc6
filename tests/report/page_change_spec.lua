local answer = require "benchlua.app.answer"
local history = require "tests.support.history"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"

local has, lacks = sandbox.has, sandbox.lacks

local function rendered(options)
  local results = history.simulated(options)
  results.dir = sandbox.new().dir
  for _, revision in ipairs(results.experiment.plan.revisions.commits) do
    revision.name, revision.subject = revision.name .. pages.HOSTILE, pages.HOSTILE
  end
  local summary = answer(results)
  return page.render(summary, results), summary.change
end

describe("the page of two revisions", function()
  it("has the ratio at each point, and every pair", function()
    local source, change = rendered {
      threads = simulate.threads(1, 2),
      limit = 0.03,
      work = function(revision, params) return (1 + 0.2 * revision) * 0.4 / params.threads end,
    }
    for _, entry in ipairs(change.points) do
      local row = "threads %d slower %.3f× (%.3f – %.3f)"
      has(pages.text(source), row:format(entry.params.threads, entry.ratio, table.unpack(entry.ci)))
    end
    local runs = 2 * (change.points[1].pairs + change.points[2].pairs)
    assert.equal(runs, pages.count(source, "<title>pair "))
    lacks(source, "<script>alert")
  end)

  it("has the notes of the screen's comparison", function()
    local source = rendered { plan = { runs = 3 }, work = function() return 0.4 end }
    assert.matches("A verdict takes %d+ runs of a point on each side.", pages.text(source))
  end)

  it("has the commits that a bisection tried, and those that it skipped", function()
    local source, change = rendered {
      commits = 8,
      steps = 5,
      limit = 0.03,
      work = function(revision) return revision ~= 4 and (revision >= 7 and 0.5 or 0.4) or nil end,
    }
    assert.equal("7", change.commit)
    local section = source:match "<h2>The commits that were tried</h2>.-</section>"
    assert.equal(#change.tried, pages.count(section, "<code>"))
    has(section, "<strong><code>7</code>")
    has(section, "was skipped")
    lacks(source, "<script>alert")
  end)
end)
