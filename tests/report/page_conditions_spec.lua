local analysis = require "benchlua.report.summary"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local sandbox = require "tests.support.sandbox"
local screens = require "tests.support.screens"

local has = sandbox.has

local function top_of(source) return source:match "<main>(.-)<section>" end

local function lead_of(source) return pages.text(source:match "<article>.-</article>") end

describe("the top of the page with several conditions", function()
  it("explains the condition that the screen does, and names its bottleneck", function()
    local results = screens.KINDS["threads and load"]()
    results.dir = sandbox.new().dir
    local summary = analysis.summarize(results)
    local why = summary.choice[3].why
    why.cause, why.place = "serial", { name = "flush", file = "/src/io.c", line = 7 }
    local top = top_of(page.render(summary, results))
    has(lead_of(top), "The code to change is flush io.c:7")
    assert.equal("background load 90%", top:match '<div class="why"><p class="eyebrow">(.-)<')
    has(pages.text(top), "background load 90% bottleneck serial")
  end)

  it("says once what all share, says where one differs, and has each one's command", function()
    local top = top_of(pages.of(sandbox.new(), {
      axes = {
        { name = "method", values = { "a", "b" } },
        { name = "size", values = { 1, 2, 3, 4, 5 } },
      },
      plan = { choose = { "method" }, command = "solve {method} {size}" },
      rounds = 2,
      measure = function(params)
        local fails = params.size == 3 and params.method == "b"
        return { wall = params.method == "a" and 1 or 2, status = fails and "failed" or "ok" }
      end,
    }))
    has(lead_of(top), "With size 3: It failed with")
    assert.equal(1, pages.count(lead_of(top), "This is provisional"))
    assert.equal(5, pages.count(top, '<div class="command">'))
  end)
end)
