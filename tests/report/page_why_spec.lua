local analysis = require "benchlua.report.summary"
local browser = require "tests.support.browser"
local files = require "benchlua.base.files"
local pages = require "tests.support.pages"
local reader = require "benchlua.store.reader"
local recording = require "tests.support.recording"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local stack, blocked, has, lacks = recording.stack, recording.blocked, sandbox.has, sandbox.lacks

local FORCES, OUTPUT = stack "forces:10 step:40 main:90", stack "write_output:70 main:95"
local JOIN = blocked("pthread_join@libc.so.6 main:90", "futex")
local REAP = blocked("wait4@libc.so.6 main:90", "wait4")
local SEND =
  stack "opal_progress@libopen-pal.so.40 PMPI_Send@libmpi.so.40 exchange:20 step:41 main:90"

-- All ranks work for 40% of the run. Then the others spin in MPI while rank 0 goes on.
local function uneven(count, alone)
  return recording.explain {
    count = count,
    wall = 1 / (0.4 * count + 0.6),
    mpi = true,
    doing = function(thread, phase)
      return phase < 0.4 and FORCES or thread == 1 and (alone or FORCES) or SEND
    end,
  }
end

local HELPERS = [[
const section = (title) => all("section").find((one) => one.firstChild.innerText === title);
const tips = (root) => [...root.querySelectorAll("[data-tip]")].map((mark) => mark.dataset.tip);
const titles = all("h2").map((title) => title.innerText);
const text = all("main")[0].innerText.replace(/\s+/g, " ");
const frames = all(".frames b").map((box) => box.firstChild.data).join();
const spill = document.documentElement.scrollWidth - document.documentElement.clientWidth;
]]

-- The text and the names in the flame graphs, for claims that need no layout.
local function read(dir)
  local source, frames = pages.render(dir), {}
  for name in source:gmatch '<b style="%-%-waits[^>]*>([^<]*)' do
    frames[#frames + 1] = name
  end
  return { text = pages.text(source), frames = table.concat(frames, ",") }
end

browser.describe("the explanation on the report page", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function ask(dir, script) return browser.open(pages.render(dir)):ask(HELPERS .. script) end

  it("opens with the answer and a bar for each count, and then names the code", function()
    local why, summary, dir = uneven(2)
    local tab = browser.open(pages.render(dir))
    local seen = tab:ask(HELPERS .. [[
      const widths = all(".why .bar").map((bar) => {
        const width = (element) => element.getBoundingClientRect().width;
        return [...bar.querySelectorAll("rect")].map((part) => Math.round(100 * width(part) / width(bar.lastChild)));
      });
      const [svg] = all(".sampled svg");
      const lanes = [hover(svg, 0.2, 0.7), hover(svg, 0.8, 0.2), hover(svg, 0.8, 0.7)];
      return { titles, text, widths, bars: tips(all(".why")[0]), ranks: tips(all(".ranks")[0]),
        lanes: lanes.map((tip) => tip.replace(/.*\n/, "")) };
    ]])
    local keyed = tables.map({ ".why .marks", ".ranks", ".sampled svg" }, function(chart)
      tab:focus(("all(%q)[0]"):format(chart))
      return tab:press("End", "ArrowDown")
    end)
    assert.same({
      summary.answers[1].headline,
      why.text,
      "Where to change the code",
      "Flame graph",
      "Each rank’s time in MPI",
      "Each rank over time",
      "Scaling",
    }, { table.unpack(seen.titles, 1, 7) })
    assert.same({ { 100 }, { 70, 30 } }, seen.widths)
    assert.same(
      { "1 thread, useful work: 100%", "2 threads, useful work: 70%", "2 threads, imbalance: 30%" },
      seen.bars
    )
    assert.same(
      { "rank 0, useful time: 100%", "rank 1, useful time: 40%", "rank 1, MPI_Send: 60%" },
      seen.ranks
    )
    assert.same({
      "rank 1\nat the next tick: working",
      "rank 0\nat the next tick: working",
      "rank 1\nat the next tick: waits in MPI_Send",
    }, seen.lanes)
    assert.same({ seen.bars[3], seen.ranks[3] }, { table.unpack(keyed, 1, 2) })
    has(keyed[3], "rank 1\n")
    for _, part in ipairs {
      why.rows[2].detail,
      why.advice,
      "forces /src/solver.c:10 · in solver · called from step 30%",
      "Load balance 70%",
      "Communication efficiency 100%",
      "MPI_Send (30%)",
    } do
      has(seen.text, part)
    end
    assert.matches("Efficiency CPUs used Runs Bottleneck .* 70%% 2.00 10 imbalance", seen.text)
  end)

  it("gives the stacks' verdict everywhere, though spinning takes CPU time too", function()
    local _, summary, dir = uneven(2)
    local seen = ask(dir, 'return text + tips(all("main")[0]);')
    lacks(seen, "inflation")
    has(seen, summary.points[2].bottleneck.evidence:sub(2))
  end)

  it("zooms in the flame graph, by pointer and by keyboard", function()
    local tab = browser.open(pages.render((select(3, uneven(2, OUTPUT)))))
    local named = 'all(".frames b").find((one) => one.firstChild.data === %q)'
    local function widths()
      return tables.map({ "forces", "waits in MPI_Send", "write_output" }, function(name)
        local width =
          "return Math.round(100 * %s.getBoundingClientRect().width / all('.frames')[0].clientWidth);"
        return tab:ask(width:format(named:format(name)))
      end)
    end
    has(
      tab:ask(HELPERS .. "return frames;"),
      "all threads,main,write_output,step,forces,exchange,waits in MPI_Send"
    )
    assert.same({ 40, 30, 30 }, widths())
    tab:click(named:format "exchange")
    assert.same({ 0, 100, 0 }, widths())
    tab:click 'all(".flame button")[0]'
    assert.same({ 40, 30, 30 }, widths())
    tab:press("ArrowUp", "ArrowUp", "ArrowUp")
    assert.equal(
      "step\nsolver.c:40 · 1.00 s, 70% of all · 43% of it waiting · in solver",
      tab:press("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    )
    assert.same({ 57, 43, 0 }, widths())
    tab:press "Escape"
    assert.same({ 40, 30, 30 }, widths())
  end)

  it("draws a sample only at its instant, and many as shares of a column", function()
    local function sampled(count)
      local function doing(thread, phase)
        return (thread + phase * 200 // 1) % 2 == 0 and SEND or FORCES
      end
      return (select(3, recording.explain { count = count, wall = 1, mpi = true, doing = doing }))
    end
    local seen = ask(
      sampled(2),
      [[
      const dashes = all(".veil")[0].getAttribute("stroke-dasharray").split(" ").map(Number);
      return { text, ticks: dashes.filter((_, index) => index % 2), all: dashes.reduce((a, b) => a + b) };]]
    )
    assert.same({ 200, 2.5, 1000 }, { #seen.ticks, math.max(table.unpack(seen.ticks)), seen.all })
    has(seen.text, "shows only that instant. They are about 5.00 ms apart")
    seen = ask(sampled(64), 'return { text, tip: hover(all(".sampled svg")[0]) };')
    has(seen.text, "Each column is divided as its 8 samples were")
    has(seen.tip, "waits in MPI_Send: about 50%")
  end)

  it("shows the functions that grow, and what the controls found", function()
    local tally = stack "tally:10 start:80"
    local _, _, dir = recording.explain {
      count = 2,
      wall = 1,
      controls = { cpu = 1.01, memory = 1.02 },
      doing = function(_, phase, count) return phase < 0.5 / count and FORCES or tally end,
    }
    local seen = ask(dir, 'return [text, section("Functions that grow").innerText];')
    assert.matches("with 1 thread%s+with 2 threads%s+tally.*500 ms%s+1.50 s", seen[2])
    lacks(seen[2], "forces")
    has(seen[1], "1.01× its CPU time beside a plain CPU load, and 1.02× beside a memory load")
  end)

  it("stays small and fits a narrow window with 128 ranks in thousands of functions", function()
    local kernels = {}
    for index = 1, 3000 do
      kernels[index] = stack(("kernel_%d:1 group_%d:2 step:40 main:90"):format(index, index % 50))
    end
    local _, _, dir = recording.explain {
      count = 128,
      wall = 0.02,
      mpi = true,
      doing = function(thread, phase)
        local mixed = (thread * 7919 + math.floor(phase * 200) * 104729) % 3001
        return mixed % 128 < 64 + thread // 2 and kernels[mixed] or SEND
      end,
    }
    local page = pages.render(dir)
    assert.is_true(#page < 500000)
    local seen = browser.open(page, { width = browser.PHONE }):ask(HELPERS .. [[
      const tallest = Math.max(...all("section").map((one) => one.offsetHeight));
      const lanes = all(".sampled svg")[0].dataset.lanes.split("\n").length;
      return { spill, tallest, lanes, ranks: visible(".ranks .bar").length };
    ]])
    assert.same({ 0, 128, 128 }, { seen.spill, seen.lanes, seen.ranks })
    assert.is_true(seen.tallest < 1200, seen.tallest)
  end)

  it("has the account and says what is missing, for a folder of format 1 with no stacks", function()
    local dir = "tests/fixtures/format-1"
    local why = analysis.summarize(reader.open(dir)).scaling[1].why
    local seen = ask(dir, 'return { titles, text, bars: all(".why .bar").length };')
    assert.same({ why.text, "Scaling" }, { table.unpack(seen.titles, 2, 3) })
    assert.equal(2, seen.bars)
    has(seen.text, "No stacks were sampled. benchlua explain DIR does that")
  end)

  it("draws no bar of useful work where it says that nothing is known", function()
    local dir = pages.write(box, {
      axes = { { name = "threads", values = { 1, 4 } } },
      cpus = 2,
      measure = function(params) return { wall = params.threads } end,
    })
    local seen = read(dir).text
    has(seen, "Where its time goes is not known: its threads were not sampled.")
    lacks(seen, "useful work")
  end)

  it("keeps the account when the file of stacks is damaged", function()
    local _, _, dir = uneven(2)
    files.replace(dir .. "/explain/runs/0002/stacks.jsonl", "nonsense\n")
    local seen = read(dir).text
    has(seen, "line 1 of stacks.jsonl is damaged")
    has(seen, "70% useful work")
    lacks(seen, "Flame graph")
  end)

  it("explains a real program that has no scale axis, and only sleeps", function()
    local dir = recordings.unpack("lone-perf/asleep", box)
    sandbox.exits(0, box:sh "benchlua report lone-perf/asleep")
    local seen = ask(dir, 'return { text, bars: all(".why .bar").length, frames };')
    assert.equal(1, seen.bars)
    assert.matches("waits in %S*nanosleep", seen.frames)
    has(seen.text, "Each thread over time")
    for _, part in ipairs { "smallest count", "each count", "Speedup", "For comparison" } do
      lacks(seen.text, part)
    end
  end)

  for _, call in ipairs { "clock_nanosleep", "read" } do
    for name, afterwards in pairs { ends = false, joins = JOIN, ["waits for a child"] = REAP } do
      it(
        ("names a thread that only waits in %s, after one that works and %s"):format(call, name),
        function()
          local nap = blocked(call .. "@libc.so.6 nap:30", call)
          local _, _, dir = recording.explain {
            count = 2,
            wall = 1,
            idle = 1,
            doing = function(thread, phase)
              if thread == 1 then return phase < 0.005 and FORCES or afterwards end
              return thread == 2 and phase > 0.005 and nap
            end,
          }
          local seen = read(dir)
          has(seen.text, ("wait in %s, called from nap"):format(call))
          has(seen.frames, "forces")
          has(seen.frames, "nap,waits in " .. call)
        end
      )
    end
  end

  it("names the side that limits a server, at the top", function()
    for name, side in pairs {
      ["redis-runs-a-script"] = "server",
      ["wrk-builds-slow-requests"] = "client",
    } do
      has(
        pages.text(pages.render(recordings.unpack("servers-perf/" .. name))),
        "Limited by the " .. side
      )
    end
  end)

  it("keeps a symbol's name as text", function()
    local name = [[</b></script><img/src=x/onerror=alert(1)>"'`a`&amp;$%s]]
    local _, _, dir = uneven(2, stack "HOSTILE:10 main:90")
    for _, run in ipairs { "0001", "0002" } do
      local path = ("%s/explain/runs/%s/stacks.jsonl"):format(dir, run)
      local spelled = { HOSTILE = (name:gsub('"', '\\"')) }
      files.replace(path, (files.read(path):gsub("HOSTILE", spelled)))
    end
    local seen = ask(
      dir,
      [[
      const parts = [".causes", ".places", ".frames"].map((one) => all(one)[0].textContent);
      return { parts: [...parts, tips(all(".frames")[0]).join()], images: all("img").length };
    ]]
    )
    assert.equal(0, seen.images)
    for _, part in ipairs(seen.parts) do
      has(part, name)
    end
  end)

  it("prints the account, the places and both flame graphs", function()
    local why, _, dir = uneven(2)
    local printed = browser.open(pages.render(dir)):print():gsub("%s+", " ")
    for _, part in ipairs { why.text, why.advice, "/src/solver.c:10", "Load balance" } do
      has(printed, part)
    end
    assert.equal(2, pages.count(printed, "all threads"))
    lacks(printed, "Zoom out")
  end)

  it("leaves out a helper that sleeps while the others work", function()
    local nap = blocked("clock_nanosleep@libc.so.6 heartbeat:30", "clock_nanosleep")
    local _, _, dir = recording.explain {
      count = 2,
      idle = 1,
      wall = 0.5,
      doing = function(thread, phase, count)
        return thread > count and nap or phase > 0.02 and FORCES
      end,
    }
    local seen = read(dir)
    has(seen.text, "Left out: 1 thread that hardly worked.")
    lacks(seen.frames, "heartbeat")
  end)

  it("loses nothing to a main thread that only waits for the others", function()
    local work = stack "relax:10 worker:50"
    local _, _, dir = recording.explain {
      count = 2,
      idle = 1,
      wall = 0.5,
      doing = function(thread, _, count) return thread > count and JOIN or work end,
      run = function(count)
        return { metrics = { ["threads.futex"] = 1, ["threads.running"] = count } }
      end,
    }
    local seen = ask(dir, 'return { text, bars: tips(all(".why")[0]) };')
    assert.same({ "1 thread, useful work: 100%", "2 threads, useful work: 100%" }, seen.bars)
    has(seen.text, "Left out: 1 thread that hardly worked.")
    for _, part in ipairs { "33%", "pthread_join", "waiting for another thread" } do
      lacks(seen.text, part)
    end
  end)
end)
