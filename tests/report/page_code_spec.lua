-- From the headline to the function and its lines.

local answer = require "benchlua.app.answer"
local browser = require "tests.support.browser"
local excerpts = require "benchlua.app.excerpts"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local reader = require "benchlua.store.reader"
local recording = require "tests.support.recording"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local shared = require "benchlua.store.shared"
local tables = require "benchlua.base.tables"

local stack, has, lacks = recording.stack, sandbox.has, sandbox.lacks

local REGION = "step._omp_fn.0:44 GOMP_parallel@libgomp.so.1 step:40 main:90"
local FORCES, BARRIER = stack("forces:10 " .. REGION), stack "gomp_barrier_wait@libgomp.so.1"

local SOURCE = ("// far away\n"):rep(67)
  .. table.concat({
    '\t\tconst char password[] = "hunter22"; /* \255 */',
    '\t\tconnect("postgres://app:Zq7x91kk@db");',
    '\t\t\tputs("</ol><img src=x>&amp;");',
    "\t\t" .. ("long "):rep(5000),
  }, "\r\n")

-- One thread runs `alone` for most of the run, while the other waits.
local function serial(alone)
  local function doing(thread, phase)
    return phase < 0.4 and FORCES or thread == 1 and alone or BARRIER
  end
  return (select(3, recording.explain { count = 2, wall = 1 / 1.4, doing = doing }))
end

-- Makes the stacks name a file of ours, from which `library` was built at the time `built`.
local function give_source(dir, named, path, library, built)
  for _, run in ipairs(files.list(dir .. "/explain/runs")) do
    local stem = ("%s/explain/runs/%s/stacks"):format(dir, run)
    local facts =
      { built = { [library] = { modified = built, changed = built } }, java = json.list {} }
    files.replace(
      stem .. ".jsonl",
      (files.read(stem .. ".jsonl"):gsub(named, function() return path end))
    )
    files.replace(stem .. ".code.json", json.encode(facts))
  end
end

local function rendered(dir, has_run)
  local results = shared.of(reader.open(dir))
  local summary = answer(results)
  if has_run then excerpts.keep(summary, results) end
  return page.render(summary, results)
end

local LATER = 1 << 62

local LANDING = [[
while (document.activeElement !== all(".frames")[0]) await new Promise(requestAnimationFrame);
const [box, card] = [all(".current > b")[0], visible(".card")[0] ];
const { left, top, width, height } = box.getBoundingClientRect();
return {
  box: box.innerText, card: card.innerText, marked: all(".match").length,
  in_sight: box.contains(document.elementFromPoint(left + width / 2, top + height / 2))
    && card.getBoundingClientRect().bottom <= innerHeight + 1,
  is_legible: width >= 150, spill: document.documentElement.scrollWidth - innerWidth,
};]]

local function landed(tab, box)
  local seen = tab:ask(LANDING)
  local expected = { box = box, marked = 1, in_sight = true, is_legible = true, spill = 0 }
  assert.same(tables.merge(expected, { card = seen.card }), seen)
  return seen.card
end

browser.describe("the code on the report page", function()
  local box, dir
  before_each(function()
    box, dir = sandbox.new(), serial(stack "write_output:70 main:95")
    box:write("my café.c", SOURCE)
  end)

  local function with_source(built)
    give_source(dir, "/src/solver%.c", box:path "my café.c", "solver", built or LATER)
    return rendered(dir, true)
  end

  it("is one click, tap, key or address away from the headline", function()
    local source, link = with_source(), 'all("article a")[0]'
    local function arrived(tab)
      has(landed(tab, "write_output my café.c:70"), box:path "my café.c:70")
    end
    local tab = browser.open(source)
    assert.equal("write_output my café.c:70", tab:ask("return " .. link .. ".innerText;"))
    tab:click(link)
    arrived(tab)
    has(tab:press "ArrowUp", "main\nmy café.c:")
    tab:click 'all(".places a")[0]' -- the address is the same
    arrived(tab)
    tab = browser.open(source, { width = browser.PHONE })
    tab:tap(link)
    arrived(tab)
    tab = browser.open(source)
    tab:press("Tab", "Enter")
    arrived(tab)
    arrived(browser.open(source, { width = browser.PHONE, hash = "#code-1-1" }))
  end)

  it("has a box for the blamed function, however deep it is", function()
    local frames = {}
    for depth = 1, 60 do
      frames[depth] = depth == 30 and "write_output:70" or ("layer_%d@libio.so"):format(depth)
    end
    local source = rendered(serial(stack(table.concat(frames, " ") .. " main:95")))
    landed(
      browser.open(source, { width = browser.PHONE, hash = "#code-1-1" }),
      "write_output solver.c:70"
    )
  end)

  it("shows a few lines as text, with no secret, and the same once the source is gone", function()
    local source = with_source()
    local seen = browser.open(source):ask [[
      const [lines] = visible(".source");
      return { start: lines.start, lines: [...lines.children].map((one) => one.textContent),
        blamed: lines.querySelector("mark").textContent, images: all("img").length };]]
    assert.same({ 66, 6, 0 }, { seen.start, #seen.lines, seen.images })
    assert.equal('        const char password[] = "***"; /* \\xff */', seen.lines[3])
    assert.equal('            puts("</ol><img src=x>&amp;");', seen.blamed)
    assert.equal(206, utf8.len(seen.lines[6]))
    local kept = files.read(dir .. "/explain/runs/0002/stacks.lines.json")
    lacks(kept .. source, "hunter22")
    lacks(kept .. source, "Zq7x91kk")
    os.remove(box:path "my café.c")
    assert.equal(source, rendered(dir))
    assert.equal(source, rendered(dir, true))
  end)

  it("says why it has no lines, and opens with a damaged file of them", function()
    local source = with_source(0)
    has(source, "The lines of my café.c are not shown: it was changed after solver was built.")
    lacks(source, "far away")
    files.replace(dir .. "/explain/runs/0002/stacks.lines.json", '[{"file":7}]')
    lacks(rendered(dir), "are not shown")
  end)

  it("leads from a revision's answer to the function that grew, in that revision's copy", function()
    local copy = box:path "ab/builds/0a.tree/sandbox/repo/src/app.c"
    box:write(copy, "1\n2\n3\n4\n5\nthe slow line\n")
    sandbox.exits(
      0,
      box:sh(("tar -xJf %q/tests/fixtures/revisions/c-hash.tar.xz -C ab"):format(sandbox.root))
    )
    give_source(box:path "ab", '/[^"]*/app%.c', copy, "app", LATER)
    local tab = browser.open(rendered(box:path "ab", true))
    tab:click 'all("article a")[0]'
    assert.matches("^hash src/app.c:6.*the slow line", landed(tab, "hash app.c:6"))
  end)

  it("puts a parallel region right below its function, for each runtime", function()
    local function names(source)
      return pages.text(
        (source:match('<div class="frames".-</figure>'):gsub("<small>.-</small>", ""))
      )
    end
    has(names(rendered(dir)), " step forces ")
    lacks(names(rendered(dir)), "GOMP")
    for name, glue in pairs {
      ["fortran-snapshots"] = "GOMP_parallel",
      ["tbb-uneven-pair"] = "execute_and_wait",
    } do
      lacks(names(pages.render(recordings.unpack("idioms-perf/" .. name))), glue)
    end
    local clang =
      "step.omp_outlined:44 __kmp_invoke_microtask@libomp.so.5 __kmpc_fork_call@libomp.so.5"
    has(
      names(rendered(serial(stack("flush:7 " .. clang .. " step:40 main:90")))),
      " main step forces flush waits "
    )
  end)

  it("has a box for code that only a quiet thread runs, or that others work for", function()
    for _, name in ipairs { "c-polled-journal", "c-library-threads", "perl-uneven-children" } do
      local source = pages.render(recordings.unpack("idioms-perf/" .. name))
      has(source, 'href="#code-1-1"')
      assert.matches('data%-places="code%-1%-1[^>]* class="blamed"', source)
    end
  end)

  it("goes to the next match with each Enter, and back with Shift", function()
    local tab = browser.open(rendered(dir))
    tab:focus 'all(".frames")[0]'
    tab:press("/", "o", "r")
    assert.equal("40% of the time", tab:ask 'return all("output")[0].value;')
    tab:press("Escape", "p", "s")
    assert.equal("Not in this graph", tab:ask 'return all("output")[0].value;')
    tab:press("Escape", ":", "4")
    assert.matches("^step\nsolver.c:44", tab:press "Enter")
    tab:press("Escape", "t", "e")
    local names = tables.map(
      { "Enter", "Enter", "Enter", "Shift+Enter" },
      function(key) return tab:press(key):match "^%S*" end
    )
    assert.same({ "write_output", "step", "write_output", "step" }, names)
    assert.same(
      { "1 of 2 · 70% of the time", 0 },
      tab:ask 'return [all("output")[0].value, all(".frames [hidden]").length];'
    )
  end)

  it("prints the lines, and the whole of a graph that is zoomed", function()
    local tab = browser.open(with_source())
    tab:click 'all(".blamed > b")[0]'
    local printed = tab:print()
    assert.equal(1, pages.count(printed, "&amp;"))
    assert.equal(2, pages.count(printed, "forces my café.c:10"))
  end)
end)
