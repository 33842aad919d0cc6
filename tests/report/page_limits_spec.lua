local browser = require "tests.support.browser"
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

  local in_browser = browser.expected() and it or pending
  in_browser(
    "draws latency against throughput, with the points on their side of the limit #browser",
    function()
      for _, width in ipairs { 1100, 500 } do
        local seen = browser.ask(
          sandbox.new(),
          page_of { at_most = { p99_ms = 5 } },
          [[
        const middle = (it) => { const box = it.getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2]; };
        const limit = middle(document.querySelector(".limits line.limit"))[1];
        const dots = all(".limits circle");
        return {
          above: dots.map((dot) => middle(dot)[1] < limit),
          rightward: dots.every((dot, at) => !at || middle(dot)[0] > middle(dots[at - 1])[0]),
          chosen: hover(document.querySelector(".limits circle.chosen")),
          label: document.querySelector(".limits text.limit").textContent,
          fits: document.documentElement.scrollWidth <= innerWidth,
        };]],
          { width = width }
        )
        assert.same({ false, false, false, true, true }, seen.above)
        assert.same({ true, true, "limit: 5.00 ms" }, { seen.rightward, seen.fits, seen.label })
        has(seen.chosen, "clients 16: rps 8000, p99_ms 4.00 ms")
      end
    end
  )
end)
