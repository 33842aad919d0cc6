local csv_rows = require "tests.support.csv_rows"
local exports = require "benchlua.report.exports"
local markup = require "benchlua.report.markup"
local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("the exports and summary.csv", function()
  local box
  before_each(function() box = sandbox.new() end)

  local LINE = "exec benchlua run --collect none --out out --export-json j --export-csv c "
    .. "--export-markdown m --export-asciidoc a --export-orgmode o "

  local function all_have(part)
    for _, name in ipairs { "j", "c", "m", "a", "o", "out/summary.csv" } do
      has(box:read(name):gsub("&#(%d+);", string.char), part)
    end
  end

  it("show a failed warm-up and a failed cleanup, as do the headline and the page", function()
    exits(0, box:sh(LINE .. "-r 1 -w 2 -c 'exit 4' '[ $BENCHLUA_ITERATION = 0 ]'"))
    exits(0, box:sh "benchlua report out")
    for _, failure in ipairs { "a warm-up failed: exit status 1", "cleanup failed: exit status 4" } do
      all_have(failure)
      has(box:json("out/summary.json").answers[1].headline, failure)
      has(box:read "out/report.html", failure)
    end
  end)

  it("show a failed conclude, whose last words reach the screen as lines", function()
    local result = exits(0, box:sh(LINE .. "-r 2 -C 'echo no disk; echo at all; exit 4' true"))
    has(result.err, "conclude failed: exit status 4\n  | no disk\n  | at all\n")
    all_have "conclude failed in 2 runs"
    has(box:json("out/summary.json").answers[1].headline, "`conclude` failed in 2")
  end)

  it(
    "show what failed and what was never tried, and keep numbers where readers expect them",
    function()
      exits(1, box:sh(LINE .. "-r 2 -L n 1,2,3 ': {n}; [ ! -e once ] || exit 3; touch once'"))
      all_have "1 of 1 run failed (exit status 3)"
      all_have "never tried"
      all_have "the experiment is unfinished"
      local exported = box:json "j"
      assert.same({ 1, 3 }, { #exported.results, #exported.problems })
      assert.is_number(exported.results[1].mean)
      local rows = csv_rows(box:read "c")
      assert.same({ "parameter_n", "problems" }, { table.unpack(rows(), 9) })
      assert.is_number(tonumber(rows()[2]))
      assert.same({ "NaN", "NaN" }, { rows()[2], rows()[2] })
    end
  )

  it("show ignored failures", function()
    exits(0, box:sh(LINE .. "-r 2 -i 'exit 3' true"))
    all_have "2 of 2 runs failed, which was ignored (exit status 3)"
    assert.same(
      { 2, 1, 2 },
      { #box:json("j").results, #box:json("j").problems, box:json("j").problems[1].ignored }
    )
  end)

  it("show an interruption", function()
    local job = box:start(LINE .. "-r 3 '[ -e once ] && touch second && sleep 60; touch once'")
    box:await "second"
    job:signal "INT"
    exits(130, job:wait())
    all_have "1 of 2 runs interrupted"
  end)

  it("replace an earlier export when setup fails", function()
    box:write("j", "old")
    exits(1, box:sh(LINE .. "-s false true"))
    assert.same({ 0, false }, { #box:json("j").results, box:json("j").problems[1].tried })
  end)

  it("stay as they are when the setup of a later `explain` fails", function()
    exits(0, box:sh(LINE .. "-r 1 -s 'mkdir once' true"))
    local before = box:read "j"
    exits(1, box:sh "benchlua explain out")
    assert.equal(before, box:read "j")
  end)

  it("add nothing when all went well", function()
    exits(0, box:sh(LINE .. "-r 1 true"))
    for _, name in ipairs { "j", "c", "m", "a", "o", "out/summary.csv" } do
      lacks(box:read(name):lower(), "problems")
    end
  end)

  it("are in the order of the commands, or with `mean-time` the quickest first", function()
    local function entry(label, mean)
      return { label = label, statistics = { mean = mean, min = mean, max = mean } }
    end
    local function order(sort)
      local shown = exports.FORMATS.markdown(
        { entry("slow", 2), entry("quick", 1) },
        { sort = sort }
      )
      return shown:find "slow" < shown:find "quick" and "slow, quick" or "quick, slow"
    end
    assert.same(
      { "slow, quick", "slow, quick", "quick, slow" },
      { order "command", order "auto", order "mean-time" }
    )
  end)

  it("keep a command in its cell, as text", function()
    local header, rows = { "A", "B" }, { { "a|b `c` pass:[<i>] {x}\n= *d* =", "1" } }
    local cell = markup.asciidoc(header, rows):match "\n\n| `(.*)` \n| 1 \n"
    assert.is_nil(cell:find "[|`<{*:\n]")
    assert.equal("a|b `c` pass:[<i>] {x}\\n= *d* =", (cell:gsub("&#(%d+);", string.char)))
    local line = markup.orgmode(header, rows):match "([^\n]*)\n$"
    assert.equal(3, select(2, line:gsub("|", "")))
    lacks(line, "= *d*")
  end)
end)
