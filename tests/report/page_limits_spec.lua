local latency = require "tests.support.latency"
local pages = require "tests.support.pages"
local sandbox = require "tests.support.sandbox"
local has, lacks = sandbox.has, sandbox.lacks

local function page_of(plan) return pages.of(sandbox.new(), latency.options(plan)) end

describe("the page of an experiment with a limit", function()
  it("has no such chart without one", function() lacks(page_of {}, 'class="limits') end)

  it("still shows the points when none keeps it, and says when there are no values", function()
    local page = page_of { at_most = { p99_ms = 1 } }
    assert.equal(5, pages.count(page, "; it breaks a limit"))
    has(pages.text(page), "no point keeps the limit")
    has(page_of { at_most = { ["<img>"] = 1 } }, "No run gave a value for &lt;img&gt;.")
  end)
end)
