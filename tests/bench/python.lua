-- Python's frames against py-spy's, and what sampling costs a Python program. It needs py-spy.
--   PYTHON   The interpreter. Default: python3.
--   ROUNDS   Of a plain and a sampled run. Default: 15.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local collectors = require "benchlua.plan.collectors"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local PYTHON, ROUNDS = os.getenv "PYTHON" or "python3", tonumber(os.getenv "ROUNDS") or 15

-- Seconds for which both tools look at one process, and the time between two samples.
local SPAN, INTERVAL = 6, 0.004

local PROGRAMS = {
  arithmetic = [[
def primes(limit): return sum(all_but(n) for n in range(2, limit))
def all_but(n):
    d = 2
    while d * d <= n:
        if n % d == 0: return 0
        d += 1
    return 1
def collatz(limit):
    for n in range(1, limit):
        while n > 1: n = 3 * n + 1 if n & 1 else n >> 1
def step(): primes(6000); collatz(400)
]],
  libraries = [[
import json, zlib
RECORDS = [{"id": i, "name": str(i) * 9} for i in range(3000)]
def pack(text): return zlib.compress(text.encode(), 9)
def step(): pack(json.dumps(RECORDS)); json.loads(json.dumps(RECORDS))
]],
  recursion = [[
import difflib, random
random.seed(1)
A, B = ([random.choice("abcdefgh") for _ in range(190)] for _ in "ab")
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def step(): difflib.SequenceMatcher(None, A, B).ratio(); fib(23)
]],
}

local DRIVER = [[
import sys, time
began = time.time()
for _ in range(int(sys.argv[1])): step()
print(time.time() - began)
]]

local box, runs = sandbox.new(), 0

local function top_of(weights)
  local total, top = 0, nil
  for name, weight in pairs(weights) do
    total, top = total + weight, weight > (weights[top] or 0) and name or top
  end
  return top, function(name) return 100 * (weights[name] or 0) / total end
end

local function by_benchlua(pid)
  local sampler <close>, weights, name = bench.sampler(), {}, nil
  local deadline = bench.now() + SPAN
  while bench.now() < deadline do
    local stack = stacks.moment(sampler, { pid }, 2 * INTERVAL * math.random()).stacks[1]
    if stack then
      local frame = tables.find(
        sampler:frames(stack),
        function(each) return each.library == "[python]" end
      )
      name = frame and frame.name and frame.name:match "[^.]*$"
    end
    tables.add(weights, name or "(none)", 1)
  end
  return weights
end

local function by_py_spy(pid)
  local line = "py-spy record --nonblocking -f raw -o spy -r %d -d %d -p %d"
  sandbox.exits(0, box:sh(line:format(1 // INTERVAL, SPAN, pid)))
  local weights = {}
  for name, count in box:read("spy"):gmatch "([^;\n ]+) %([^;\n]*%) (%d+)\n" do
    tables.add(weights, name, tonumber(count))
  end
  return weights
end

local function compare(name)
  local process <close> =
    bench.spawn { PYTHON, box:path(name .. ".py"), "1000000", stderr = box:path "stopped" }
  bench.sleep(0.3)
  local ours, our_share = top_of(by_benchlua(process.pid))
  local theirs, their_share = top_of(by_py_spy(process.pid))
  local label = "%s: %s %.0f%%, and %s %.0f%%"
  local error = ours == theirs and math.abs(our_share(ours) - their_share(ours)) or math.huge
  figures.row(
    label:format(name, ours, our_share(ours), theirs, their_share(theirs)),
    error,
    { at_most = 5 }
  )
end

local function seconds(name, list)
  runs = runs + 1
  local dir = box:path("run" .. runs)
  bench.run_test({ PYTHON, box:path(name .. ".py"), "50" }, list, "output", dir)
  return tonumber(bench.read(dir .. "/output.out"))
end

local function cost(name)
  local ratios = { perf = {}, ptrace = {} }
  for round = 1, ROUNDS do
    local perf, plain = seconds(name, { "stacks" }), seconds(name, {})
    ratios.perf[round] = perf / plain
    ratios.ptrace[round] = seconds(name, { collectors.configure("stacks", { perf = false }) })
      / plain
  end
  for _, source in ipairs(stacks.SOURCES) do
    figures.row(
      ("%s, by %s"):format(name, source),
      stats.median(ratios[source]),
      { at_most = 1.05 }
    )
  end
end

for name, source in pairs(PROGRAMS) do
  box:write(name .. ".py", source .. DRIVER)
end
figures.title "The top function of benchlua and of py-spy; points apart"
tables.map(tables.keys(PROGRAMS), compare)
figures.title "A Python program's time, sampled ÷ plain"
tables.map(tables.keys(PROGRAMS), cost)
figures.finish()
