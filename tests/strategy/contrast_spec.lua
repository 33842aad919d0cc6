local answer = require "benchlua.app.answer"
local compare = require "benchlua.app.compare"
local contrast = require "benchlua.strategy.contrast"
local history = require "tests.support.history"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local reader = require "benchlua.store.reader"
local revisions = require "benchlua.measure.revisions"
local sandbox = require "tests.support.sandbox"
local stacks = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"

local exits, has = sandbox.exits, sandbox.has

-- Real folders of `ab`. Other load made the runs of c-hash several times slower.
local function recorded(name)
  local box = sandbox.new()
  assert(os.execute(("tar -xJf tests/fixtures/revisions/%s.tar.xz -C '%s'"):format(name, box.dir)))
  return reader.open(box.dir)
end

local function revision_of(run) return run.params.revision end

describe("the sampled runs of two revisions", function()
  it("name the function that grew, which is not the hottest, in the repository's file", function()
    local results = recorded "c-hash"
    local summary, render = answer(results)
    local first = summary.change.functions[1]
    assert.equal(1, #summary.change.functions)
    assert.same({ "hash", "src/app.c", 6 }, { first.name, first.file, first.line })
    has(render {}, "The time went to hash (src/app.c:6): ")
    has(render { is_markdown = true }, "\n- The time went to hash (src/app.c:6): ")
    has(pages.text(page.render(summary, results)), "hash src/app.c:6")
  end)

  it("name it in a regression of 6%, where the functions alternate within a millisecond", function()
    local functions = answer(recorded "c-slight").change.functions
    assert.same({ 1, "hash" }, { #functions, functions[1].name })
  end)

  it("give the cause where only the scaling got worse", function()
    local change = answer(recorded "c-lock").change
    assert.same({ "scaling", "lock" }, { change.kind, change.scaling.cause })
    assert.same({ "add", "app.c" }, { change.scaling.where[1].name, change.scaling.where[1].file })
    assert.equal("add", change.functions[1].name)
  end)

  it("go on in turn until it stands out, or the budget ends", function()
    local results = recorded "c-hash"
    local made = tables.filter(results.extra, function(run) return run.round == 2 end)
    results.extra = {}
    local old, new = revisions.sides(results)
    local changes = compare.results(old, new).changes
    local function strategy(seconds)
      return contrast.new(changes, { old, new }, results, { seconds = seconds }, stacks.read)
    end
    local unlimited, count = strategy(), 0
    for trial in function() return unlimited:next(tables.first(made, count))[1] end do
      count = count + 1
      assert.equal(revision_of(made[count]), revision_of(trial))
    end
    results.extra = tables.first(made, count)
    assert.equal("hash", answer(results).change.functions[1].name)
    results.extra = {}
    assert.same({}, strategy(made[2].elapsed + 0.1):next(tables.first(made, 2)))
    assert.same({}, strategy(0.1):next {})
  end)

  it("are made by default, in the copies, and end with one that fails", function()
    local box = sandbox.new()
    history.make(box, "echo 100 > cost; commit first; echo 120 > cost")
    local ab =
      "benchlua ab HEAD.. -q --out ../out --collect none --metric 'cost=(%d+)' --minimize cost "
    exits(0, history.sh(box, ab .. "'cat cost; [ ! -d $SANDBOX/out/explain/runs/0003 ]'"))
    local runs = box:runs "out/explain"
    assert.same({ "old", "new", "new" }, tables.map(runs, revision_of))
    assert.same({ 100, 120 }, { runs[1].metrics.cost, runs[2].metrics.cost })
    assert.truthy(runs[1].collectors.stacks)
  end)
end)
