local browser = require "tests.support.browser"
local folder = require "tests.support.folder"
local pages = require "tests.support.pages"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"

local has, lacks = sandbox.has, sandbox.lacks

local THREADS = { name = "threads", values = { 1, 2, 3, 4, 5 } }
local FAILED = { status = "failed", exit_code = 1, error = "exit status 1", wall = 0.1 }

browser.describe("what a reader of the report page is told", function()
  local box
  before_each(function() box = sandbox.new() end)

  -- The text as Chromium lays it out: all of it, and what stands before the first answer.
  local function read(source)
    local text =
      browser.open(source):ask('return [all("main")[0].innerText, all("h2")[0].innerText];')
    return text[1], text[1]:sub(1, text[1]:find(text[2], 1, true) - 1)
  end

  it("tells a command's lead over the next best apart from its speedup", function()
    local WALLS = { quick = 1, slow = 1.91, slowest = 4 }
    local text = read(pages.of(box, {
      axes = { { name = "command", values = { "quick", "slowest", "slow" } } },
      measure = function(params, round)
        return { wall = WALLS[params.command] * (0.99 + round % 3 / 100) }
      end,
    }))
    has(text, "1.91× faster than 'slow'")
    has(text, "Lead\n1.91×\nagainst slow\n1.88 – 1.94, with 95% confidence")
    assert.matches("\nslow\t[^\n]*\t0%.52×", text)
    has(text, "Speedups are against quick.")
  end)

  it("begins with all that failed, was accepted, was interrupted or was never tried", function()
    local ENDS = { { wall = 2 }, FAILED, { wall = 1, exit_code = 3 }, { status = "interrupted" } }
    local results = folder.results {
      axes = { THREADS },
      rounds = 1,
      measure = function(params) return ENDS[params.threads] or {} end,
    }
    results.runs[5], results.state.ended = nil, nil
    local _, top = read(pages.render(folder.write(results, box:path "out")))
    has(top, "This experiment is unfinished.")
    has(top, "1 of 4 runs failed (threads 2)")
    has(top, "1 of 4 runs ended with an error status (threads 3)")
    has(top, "1 of 4 runs got interrupted (threads 4)")
    has(top, "2 points were never measured: threads 4; threads 5.")
    _, top =
      read(pages.of(box, { axes = { THREADS }, measure = function() return { wall = 1 } end }))
    assert.equal("", top)
  end)

  it("gives each point its own message, and a hook's output its own lines", function()
    local SAID = { "no memory for pid %d", "bad input", "bad input" }
    local results = folder.results {
      axes = { THREADS },
      measure = function(params)
        if params.threads <= 3 then return FAILED end
        if params.threads == 5 then
          return { wall = 1, warnings = { "conclude failed: 2\nno log" } }
        end
        return { status = "not-started", error = "prepare failed: exit status 1\nno disk\nat all" }
      end,
    }
    for _, run in ipairs(results.runs) do
      box:write("out/" .. run.dir .. "/stderr", (SAID[run.params.threads] or ""):format(run.run))
    end
    local text = read(pages.render(folder.write(results, box:path "out"))):gsub("\n+", "\n")
    has(text, "threads 1 (10 runs, first in run 1, stderr): exit status 1\nno memory for pid 1\n")
    has(text, "threads 2; threads 3 (20 runs, first in run 2, stderr): exit status 1\nbad input\n")
    has(text, "prepare failed: exit status 1\nno disk\nat all\n")
    has(text, "conclude failed: 2\nno log")
    lacks(text, "\\n")
  end)

  it("keeps the lines of a command", function()
    local source = pages.of(box, {
      plan = { command = "cd work\n./solve" },
      measure = function() return { wall = 1 } end,
    })
    assert.equal(
      "cd work\n./solve",
      (browser.open(source):ask('return all("header code")[0].innerText;'))
    )
  end)

  it("breaks a curve at a point that failed, and marks every point with failures", function()
    local source = pages.of(box, {
      axes = { { name = "threads", values = { 1, 2, 3, 4, 5, 6 } } },
      measure = function(params, round)
        local fails = params.threads % 3 == 0 or params.threads == 5 and round == 1
        return fails and FAILED or { wall = 1 + params.threads % 2 }
      end,
    })
    local plots = browser.open(source):ask([[
      return all(".pair .plot").map((plot) => {
        const crosses = [...plot.querySelectorAll(".cross")];
        const { left, right } = crosses[0].getBoundingClientRect();
        const lines = [...plot.querySelectorAll("path[class=c1]")].map((path) => path.getBoundingClientRect());
        const crossing = lines.filter((line) => line.left < right && left < line.right).length;
        return { lines: lines.length, crossing, tips: crosses.map((cross) => hover(cross)) };
      });
    ]])
    local tips = {
      "threads 3: 10 runs failed",
      "threads 5: median 2.00 s (95% interval 2.00 – 2.00 s); 1 run failed",
      "threads 6: 10 runs failed",
    }
    local expected = { lines = 2, crossing = 0, tips = tips }
    assert.same({ expected, expected }, plots)
  end)

  it("keeps a command that always failed among the distributions", function()
    local text = read(pages.of(box, {
      axes = { { name = "command", values = { "good", "broken" } } },
      measure = function(params) return params.command == "broken" and FAILED or { wall = 1 } end,
    }))
    has(text:match "Distribution.-Measurements", "broken 10 runs failed")
  end)

  it("does not count an idle main thread against a run that has no account", function()
    local metrics = { ["threads.samples"] = 10, ["threads.running"] = 2, ["threads.futex"] = 1 }
    local source = pages.of(box, {
      cpus = 2,
      measure = function() return { wall = 1, user = 2, sys = 0, metrics = metrics } end,
    })
    local tips =
      browser.open(source):ask('return all(".bar [data-tip]").map((part) => hover(part));')
    assert.same({ "simulated, running: 2.00" }, tips)
  end)

  it("says at the top that a real sweep stopped at a failure, and what it did not try", function()
    sandbox.exits(1, box:sh "benchlua run -r 2 -L threads 1,2,3 --out out 'exit 3 # {threads}'")
    local _, top = read(pages.render(box:path "out"))
    has(top, "This experiment is unfinished.")
    has(top, "2 points were never measured")
  end)

  it("uses no word that only benchlua's users know", function()
    local axes = { { name = "threads", values = { 1, 2 } }, { name = "load", values = { 30 } } }
    sampled.write(box:path "out", { axes = axes, samples = 3 })
    local text = read(pages.render(box:path "out"))
    has(text, "background load 30%")
    has(text, "kept each CPU busy with other work")
    has(text, "in at least 95 of 100 experiments")
    has(text, "waiting for another thread")
    lacks(text, "on a futex")
    lacks(text, "(95%)")
  end)
end)
