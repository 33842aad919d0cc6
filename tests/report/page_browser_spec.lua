local browser = require "tests.support.browser"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"

describe("the report page in Chromium", function()
  if not browser.expected() then return pending "needs chromium on the PATH" end

  local box
  before_each(function() box = sandbox.new() end)

  local function ask(source, script, width)
    local answer, console = browser.ask(box, source, script, width)
    assert.same({}, console)
    return answer
  end

  it("would show an error on the console to these specs", function()
    local _, console =
      browser.ask(box, '<svg><path d="Mnan"/></svg><script>missing()</script>', "return 1")
    assert.equal(2, #console)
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
      500
    )
    assert.same({ "Run " .. summary.points[summary.answers[1].point].median_run }, answer.first)
    assert.same({ "Run " .. summary.points[5].median_run }, answer.chosen)
    assert.equal(2, answer.lanes)
    assert.equal(0, answer.spill)
    assert.matches("^threads 4, load 0: median [%d.]+ s %(95%% interval", answer.tip)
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
      "at 5 s\nworker 72\nrunning: about 70%\non a futex: about 30%",
      "at 4.5 s\na: 3 MiB\nb: 0.5 MiB",
    }, answer)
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
    assert.equal(2, answer.scripts) -- the page's own, and the one that asks
  end)
end)
