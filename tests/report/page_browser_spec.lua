local browser = require "tests.support.browser"
local large_machine = require "tests.support.large_machine"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"

browser.describe("the report page in Chromium #slow", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function ask(source, script, window) return browser.open(source, window):ask(script) end

  it("would show an error on the console to these specs", function()
    for _, source in ipairs { '<svg><path d="Mnan"/></svg>', "<script>missing()</script>" } do
      assert.error_matches(function() ask(source, "return 1") end, "on the console")
    end
  end)

  it("shows the chosen point's run, and fits a narrow window", function()
    local axes =
      { { name = "threads", values = { 1, 2, 4 } }, { name = "load", values = { 0, 30 } } }
    local summary, results = sampled.write(box:path "out", { axes = axes, cpus = 4, samples = 5 })
    local answer = ask(
      page.render(summary, results),
      [[
      const [chooser] = visible("select");
      const shown = () => visible(".panel").map((panel) => panel.querySelector("b").innerText);
      const first = shown();
      chooser.selectedIndex = 4;
      chooser.dispatchEvent(new Event("change"));
      const { scrollWidth, clientWidth } = document.documentElement;
      const tip = hover(all("circle.chosen")[0]);
      const lanes = visible(".lanes").length;
      return { first, chosen: shown(), lanes, tip, spill: scrollWidth - clientWidth };
    ]],
      { width = browser.PHONE }
    )
    assert.same({ "Run " .. summary.points[summary.answers[1].point].median_run }, answer.first)
    assert.same({ "Run " .. summary.points[5].median_run }, answer.chosen)
    assert.equal(2, answer.lanes)
    assert.equal(0, answer.spill)
    assert.matches("^threads 4, background load 0%%: median [%d.]+ s %(95%% interval", answer.tip)
  end)

  it("shows the values under the pointer", function()
    local source = pages.of_run(box, {
      cpu = "t,id,busy\n5,0,10\n5,1,20\n10,0,30\n10,1,90\n",
      threads = "t,id,name,running,futex\n10,71,main,100,0\n10,72,worker,70,30\n",
      pool = "t,id,size\n0,a,1048576\n0,b,0\n5,a,3145728\n5,b,524288\n10,a,0\n10,b,0\n",
    }, { pool = { size = "bytes" } })
    local answer = ask(
      source,
      [[
      const [cpus, threads] = all(".lanes svg");
      return [hover(cpus, 0.8, 0.9), hover(threads, 0.5, 0.7), hover(all(".strip svg")[0], 0.45)];
    ]]
    )
    assert.same({
      "at 8 s\nCPU 1\nabout 90% busy",
      "at 5 s\nworker 72\nrunning: about 70%\nwaiting for another thread: about 30%",
      "at 4.5 s\na: 3 MiB (sampled at 5 s)\nb: 0.5 MiB (sampled at 5 s)",
    }, answer)
  end)

  it("has no value in a gap, and marks the time after a lane's last sample", function()
    local source = pages.of_run(box, {
      probe = "t,x\n1,1\n2,2\n3,\n7,5\n8,5\n",
      cpu = "t,id,busy\n2,0,10\n4,0,\n6,0,20\n",
      threads = "t,id,name,running\n4,71,main,100\n4,72,brief,100\n5,71,main,100\n8,71,main,100\n10,tree,,\n",
    })
    local answer = ask(
      source,
      [[
      const [cpus, threads, probe] = all(".lanes svg, .strip svg");
      const strip = [0.05, 0.3, 0.5, 0.75, 0.9].map((x) => hover(probe, x));
      const lanes = [[cpus, 0.3], [cpus, 0.9], [threads, 0.9, 0.2], [threads, 0.45, 0.7], [threads, 0.9, 0.7] ];
      return [...strip, ...lanes.map((where) => hover(...where))].map((tip) => tip.split("\n").at(-1));
    ]]
    )
    local NONE, UNSAMPLED = "x: No value", "not sampled"
    assert.same({ NONE, NONE, NONE, "x: 5", NONE }, { table.unpack(answer, 1, 5) })
    assert.same(
      { "No value", UNSAMPLED, UNSAMPLED, UNSAMPLED, "No value" },
      { table.unpack(answer, 6) }
    )
  end)

  it("shows a small change of a large value, and spells it in full", function()
    local answer = ask(
      pages.of_run(box, { rows = "t,count\n0,1234568\n5,1234571\n10,1234579\n" }),
      [[
      const [svg] = all(".strip svg");
      const height = (element) => element.getBoundingClientRect().height;
      return { rise: height(svg.firstChild) / height(svg), tip: hover(svg), text: all(".strip")[0].innerText };
    ]]
    )
    assert.near(1, answer.rise, 0.1)
    assert.equal("at 5 s\ncount: 1,234,571", answer.tip)
    sandbox.has(answer.text, "1,234,568 to 1,234,579")
  end)

  it("keeps the chosen point in its address, and opens at it", function()
    local axes = { { name = "threads", values = { 1, 2, 4 } } }
    local source = page.render(sampled.write(box:path "out", { axes = axes, samples = 3 }))
    local SHOWN = 'return [location.hash, all("select")[0].selectedIndex, visible(".panel")[0].id];'
    local CHOOSE =
      'all("select")[0].selectedIndex = 0; all("select")[0].dispatchEvent(new Event("change"));'
    local chosen = ask(source, CHOOSE .. SHOWN)
    assert.same(chosen, ask(source, SHOWN, { hash = chosen[1] }))
    assert.equal(1, ask(source, SHOWN, { hash = "#show-nothing" })[2])
    local TOP = 'return visible(".panel")[0].getBoundingClientRect().top;'
    assert.near(100, ask(source, TOP, { hash = chosen[1] }), 100)
    local alone = pages.of_run(box, { probe = "t,x\n1,7\n" })
    assert.is_true(ask(alone, "return scrollY;", { hash = "#show-run-1" }) > 0)
  end)

  it("gives the values over time by keyboard", function()
    local tab = browser.open(
      pages.of_run(
        box,
        { cpu = "t,id,busy\n4,0,10\n4,1,20\n10,0,30\n10,1,90\n", probe = "t,x\n1,7\n2,8\n3,6\n" }
      )
    )
    tab:focus 'all(".lanes svg")[0]'
    local answer = { tab:press("End", "ArrowDown") }
    tab:focus 'all(".strip svg")[0]'
    answer[2], answer[3] = tab:press("Home", "ArrowRight"), tab:press "ArrowLeft"
    assert.same({ "at 7 s\nCPU 1\nabout 90% busy", "at 2 s\nx: 8", "at 1 s\nx: 7" }, answer)
  end)

  it("prints the widest table and the whole script on A4", function()
    local metrics, loads = {}, {}
    for index = 1, 6 do
      metrics[index] = "long_metric_" .. index
    end
    for index = 1, 14 do
      loads[index] = 5 * index
    end
    pages.write(box, {
      axes = {
        { name = "load", values = loads },
        { name = "input", values = { "a/long/path/to/the/first.dat", "b" } },
      },
      plan = { metrics = metrics },
      measure = function(params)
        local run = { wall = 100 + params.load, user = 1, sys = 1, max_rss = 1e9, metrics = {} }
        for index, name in ipairs(metrics) do
          run.metrics[name] = 1111111 * index
        end
        return run
      end,
    })
    box:write("out/script.lua", ("-- a line\n"):rep(150) .. ("wide "):rep(60) .. "the_very_end\n")
    local printed = browser.open(pages.render(box:path "out")):print()
    assert.equal(
      28,
      select(2, printed:gsub("1111111 +2222222 +3333333 +4444444 +5555555 +6666666", ""))
    )
    assert.matches("input b +105 s.- 165 s +170 s", printed)
    assert.equal(150, pages.count(printed, "-- a line"))
    sandbox.has(printed, "the_very_end")
  end)

  it("has a heat map for each NUMA node of 512 CPUs, with no labels that touch", function()
    local summary, results = sampled.write(box:path "out", {
      cpus = 512,
      samples = 2,
      machine = { topology = large_machine.topology(512, 2, 8) },
    })
    local rows, busy = { "t,id,busy\n" }, { [64] = 100, [320] = 60 }
    for cpu = 0, 511 do
      rows[#rows + 1] = ("30,%d,%d\n"):format(cpu, busy[cpu] or 0)
    end
    local dir = results.runs[summary.points[1].median_run].dir
    box:write("out/" .. dir .. "/cpu.csv", table.concat(rows))
    local tab = browser.open(page.render(summary, results))
    local script = [[
      const headings = visible(".group"), chart = headings[0].parentElement;
      const maps = [...chart.querySelectorAll(".lanes svg")];
      const labels = [...chart.querySelectorAll(".group, .lanes li")].map((it) => it.getBoundingClientRect());
      const touch = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
      const { scrollWidth, clientWidth } = document.documentElement;
      return {
        headings: headings.map((heading) => heading.innerText),
        tips: [0.01, 0.99].map((y) => hover(maps[2], 0.9, y)),
        touching: labels.filter((a) => a.left < 0 || labels.some((b) => touch(a, b))).length,
        height: chart.offsetHeight,
        spill: scrollWidth - clientWidth,
      };
    ]]
    for _, width in ipairs { browser.DESKTOP, browser.PHONE } do
      tab:resize(width)
      local answer = tab:ask(script)
      assert.equal(8, #answer.headings)
      assert.equal("Socket 1, NUMA node 4: CPUs 128–159,384–415", answer.headings[5])
      assert.matches("CPU 64,320\nabout 80%% busy", answer.tips[1])
      assert.matches("CPU 95,351\nabout 0%% busy", answer.tips[2])
      assert.same({ 0, 0 }, { answer.touching, answer.spill })
      assert.is_true(answer.height < 900, answer.height)
    end
  end)

  it("keeps hostile text as text, in tooltips too", function()
    local answer = ask(
      pages.hostile(box),
      [[
      const tips = visible("[data-tip], .strip svg, .lanes svg").map((element) => hover(element));
      const [images, scripts] = [all("img").length, all("script").length];
      return { name: all("h1")[0].textContent, tips: tips.join(), images, scripts };
    ]]
    )
    assert.equal(pages.HOSTILE:sub(1, -4) .. "\\n\\x1b\\xff", answer.name)
    sandbox.has(answer.tips, '\\n"><img src=x> 7')
    assert.equal(0, answer.images)
    assert.equal(1, answer.scripts)
  end)
end)
