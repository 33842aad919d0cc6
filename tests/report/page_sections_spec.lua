local audit = require "tests.support.audit"
local browser = require "tests.support.browser"
local sandbox = require "tests.support.sandbox"
local sections = require "tests.support.sections"
local tables = require "benchlua.base.tables"

local has, lacks = sandbox.has, sandbox.lacks

local page_of = tables.memo(function(name) return sections[name](sandbox.new()) end)

local function on_a_phone(name) return browser.open(page_of(name), { width = browser.PHONE }) end

local function text_of(tab) return tab:ask 'return all("main")[0].innerText;' end

-- What only the page of that kind says.
local SAYS = {
  ranks = { "Each rank’s time in MPI", "Each rank over time" },
  nodes = { "compute-18.cluster.example lags: it works while the others wait" },
  limits = { "Within the limit", "limit: 5.00 ms", "beyond a limit" },
  progress = { "The rate over time", "steps/s in run 6", "Beyond the measured counts" },
  tuning = { "The knobs", "How it was found", "What was ruled out" },
  bisection = { "The commits that were tried", "was skipped", "The pairs" },
  conditions = { "the best for all rows" },
  server = { "The whole machine" },
}

browser.describe("the sections of the report page #slow", function()
  it("would show these specs what overflows, overlaps, hides the focus or traps it", function()
    local tab = browser.open [[<p>one</p><p style="margin-top: -2em">two</p>
      <p style="margin-left: 99%">three</p><a href="#">a</a> <a href="#" style="outline: none">b</a>]]
    assert.same(
      { "the page is wider than the window", "P one overlaps P two", "P three leaves the window" },
      audit.layout(tab)
    )
    assert.same({ "A b does not show the focus" }, audit.keyboard(tab))
    tab = browser.open '<a href="#">a</a> <a href="#" onkeydown="return false">b</a>'
    assert.same({ "Tab reached A b, not A a" }, audit.keyboard(tab))
  end)

  for _, name in ipairs(tables.keys(SAYS)) do
    it(
      ("of %s fit a phone, and the keyboard reaches and leaves all of them"):format(name),
      function()
        local tab = on_a_phone(name)
        local text = text_of(tab)
        for _, part in ipairs(SAYS[name]) do
          has(text, part)
        end
        assert.same({}, audit.keyboard(tab))
        assert.same({}, audit.layout(tab))
      end
    )
  end

  it("let the arrow keys go through a wide table cell by cell, and back", function()
    local SEEN = [[
      const cell = document.activeElement.querySelector(".here"), { left, right } = cell.getBoundingClientRect();
      const title = cell.closest("table").rows[0].cells[cell.cellIndex].innerText;
      return `${title} ${cell.parentElement.rowIndex} ${left >= 0 && right <= innerWidth}`;
    ]]
    local tab = on_a_phone "progress"
    for _, width in ipairs { browser.PHONE, 768 } do
      tab:resize(width)
      tab:focus 'all(".scroll").at(-1)'
      tab:press("Home", "ArrowRight", "ArrowDown")
      assert.equal("Rate 2 true", tab:ask(SEEN))
      has(tab:press "PageDown", "threads were not sampled")
      assert.equal("Bottleneck 2 true", tab:ask(SEEN))
      assert.equal("", tab:press "PageUp")
      assert.equal("threads 2 true", tab:ask(SEEN))
    end
  end)

  it("move through a heat map the way the arrows point, and say why a cell is empty", function()
    local tab = on_a_phone "choice"
    tab:focus 'all(".heat")[0].parentElement'
    has(tab:press "ArrowDown", "ranks 2, threads 1, place compact: median")
    has(tab:press "ArrowRight", "ranks 2, threads 2, place compact: median")
    has(tab:press("ArrowUp", "ArrowUp", "ArrowLeft", "ArrowLeft"), "ranks 1, threads 1,")
    assert.equal(
      "ranks 128, threads 16, place compact: left out by the experiment’s condition (where)",
      tab:press "End"
    )
    assert.same({}, audit.layout(tab))
    assert.is_false(
      tab:ask 'return all(".maps .scroll").some((it) => it.scrollWidth > it.clientWidth);'
    )
  end)

  it("mark the winner and the fastest in their rows and columns", function()
    local seen = browser.open(page_of "choice"):ask [[
      const place = (cell) => [
        cell.closest(".pair > div").querySelector("h3").innerText,
        cell.parentNode.cells[0].innerText,
        cell.closest("table").rows[0].cells[cell.cellIndex].innerText,
        getComputedStyle(cell).outlineStyle,
      ].join(" ");
      const ring = all(".costs figure:last-child circle.chosen")[0];
      const limit = all(".costs figure:last-child line.rule")[0];
      return {
        marked: all(".maps td.chosen, .maps td.fastest").map(place),
        tip: hover(ring),
        is_cheap: ring.getBoundingClientRect().left < limit.getBoundingClientRect().left,
      };
    ]]
    assert.same({ "place spread 8 4 solid", "place spread 8 16 dashed" }, seen.marked)
    assert.matches("ranks 8, threads 4, place spread: 24.%d%d× for 1.29 core%-hours", seen.tip)
    assert.is_true(seen.is_cheap)
  end)

  it("label the winner's command, and copy it by keyboard", function()
    local tab = on_a_phone "choice"
    tab:ask 'addEventListener("copy", () => (window.copied = String(getSelection())));'
    tab:press("Tab", "Enter")
    assert.same(
      { "To run it\nCopied", "mpirun -np 8 ./solver -t 4 mesh.in" },
      tab:ask "return [document.activeElement.parentElement.innerText, copied];"
    )
  end)

  it("move between bars and between curves the way the arrows point", function()
    local tab = on_a_phone "ranks"
    tab:focus 'all(".ranks")[0]'
    has(tab:press("ArrowDown", "ArrowDown"), "rank 2, useful time")
    has(tab:press("ArrowRight", "ArrowRight"), "rank 2, MPI_Allreduce")
    tab = on_a_phone "limits"
    tab:focus 'all(".limits figure")[0]'
    has(tab:press "End", "threads 2, clients 256")
    has(tab:press "ArrowLeft", "threads 2, clients 64")
    has(tab:press "ArrowUp", "threads 1, clients 64")
  end)

  it("draw latency against throughput, with the points on their side of the limit", function()
    local seen = on_a_phone("limits"):ask [[
      const middle = (it) => it.getBoundingClientRect().y + it.getBoundingClientRect().height / 2;
      const limit = middle(all(".limits line.limit")[0]);
      return [all(".limits circle.c1").map((dot) => middle(dot) < limit), hover(all(".limits .chosen")[0])];
    ]]
    assert.same({ false, false, true, true }, seen[1])
    has(seen[2], "threads 2, clients 16: rps 10667, p99_ms 3.00 ms")
  end)

  it("show a value at the first tap on each chart, also beside a dot", function()
    local tab = on_a_phone "nodes"
    has(tab:tap 'all(".why .bar rect")[0]', "1 thread, useful work")
    has(tab:tap 'all(".plot circle.chosen")[0]', "threads 2: median")
    has(tab:tap('all(".plot circle.chosen")[1]', -20), "threads 2: 1.9")
    has(tab:tap 'visible(".lanes svg")[0]', "CPU")
    has(tab:tap 'visible(".strip svg")[0]', "busiest CPU")
    assert.equal("", tab:tap 'all("h2")[0]')
  end)

  it("put a server's charts and its client's under their own headings", function()
    local tab = browser.open(page_of "server")
    local seen = tab:ask [[
      return visible(".panel .collectors").map((place) =>
        `${place.firstChild.innerText},${place.querySelector(".lanes svg").dataset.lanes.split(" ")[0]}`);
    ]]
    assert.same({ "The server,store", "The client,asker", "The whole machine,CPU" }, seen)
    tab:focus [=[visible("[aria-label='threads over time']")[0]]=]
    assert.equal("at 0.5 s\nthreads: 3", tab:press "Home")
  end)

  it("lead with the best choice under all conditions, and fold their own answers away", function()
    local tab = on_a_phone "conditions"
    local seen = tab:ask [[
      const [grid] = all(".heat");
      const column = (cell) => grid.rows[0].cells[cell.cellIndex].innerText;
      return {
        headlines: visible("article h2, .why h2").length,
        fits: grid.getBoundingClientRect().right <= innerWidth,
        columns: [...grid.rows[0].cells].map(column),
        best: [...grid.querySelectorAll(".chosen")].map(column).slice(0, 4),
        grids: all(".heat").length,
      };
    ]]
    assert.same({ "threads →", "1", "2", "★ 4", "8" }, seen.columns)
    assert.same({ "8", "★ 4", "★ 4", "★ 4" }, seen.best)
    assert.same({ 2, 1, true }, { seen.headlines, seen.grids, seen.fits })
    tab:resize(browser.DESKTOP)
    assert.is_true(tab:ask 'return all(".heat")[0].getBoundingClientRect().bottom < innerHeight;')
    lacks(text_of(tab), "Use 8 threads")
    tab:click 'all("summary")[0]'
    has(text_of(tab), "Use 8 threads")
  end)

  it("print each heading with what follows it, and each axis with its chart", function()
    local tab = browser.open(page_of "nodes")
    local is_heading = tables.set(tab:ask [[
      all("header")[0].insertAdjacentHTML("afterend", '<div id="gap"></div>');
      const style = Object.assign(document.createElement("style"), { textContent: "@page { size: 210mm 130mm }" });
      document.head.append(style);
      return visible("h2, h3, summary, figcaption").map((it) => it.innerText.replace(/\s/g, ""));
    ]])
    local sheets = 0
    for _, gap in ipairs { 0, 150, 300 } do
      tab:ask(('all("#gap")[0].style.height = "%dpx";'):format(gap))
      for sheet in tab:print():gmatch "([^\f]*%S)%s*\f" do
        assert.is_nil(is_heading[sheet:match("[^\n]*$"):gsub("%s", "")], sheet)
        assert.is_nil(sheet:match "^%s*0 +[%d.]+ ?s? +[%d.]+", sheet)
        sheets = sheets + 1
      end
    end
    assert.is_true(sheets > 20, sheets)
  end)
end)
