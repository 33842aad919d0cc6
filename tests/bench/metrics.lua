-- The CPU time and the memory that reading a metric from a large output takes.

package.path = "./?.lua;" .. package.path
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local metrics = require "benchlua.run.metrics"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"

local MIB = 1 << 20
local box, generator = sandbox.new(), random.new(1)

local function noise() return string.char(generator:integer(256) - 1) end

-- Each has a piece that is repeated, the MiB of output, a pick, and the fewest MiB per second.
local CASES = {
  { "a plain log", "step 12 of 99: residual 1.5e-3\n", 256, nil, 200 },
  { "one endless line", "x", 256, nil, 200 },
  { "a colored log", "\27[32mINFO\27[0m step 12 of 99: residual 1.5e-3\n", 32, nil, 10 },
  { "a progress bar", "\r 45%|#########           | 450/1000 [00:12<00:15]", 16, nil, 3 },
  { "binary data", (("."):rep(MIB):gsub(".", noise)), 128, nil, 50 },
  { "the same match on every line", "rate: 190 ops/s\n", 4, nil, 1 },
  { "the last of a match on every line", "step 12: rate: 190 ops/s\n", 8, "last", 3 },
  { "the mean of a match on every line", "step 12: rate: 190 ops/s\n", 1, "mean", 1 },
}

figures.title "Reading a metric: MiB of output per second of CPU time"
for _, case in ipairs(CASES) do
  local label, piece, size, pick, least = table.unpack(case, 1, 5)
  local paths = { stdout = box:path "stdout", stderr = box:path "none" }
  local file <close>, block = assert(io.open(paths.stdout, "w")), piece:rep(MIB // #piece)
  for _ = 1, size do
    file:write(block)
  end
  file:write("\n\nrate: 190 ops/s\n"):flush()
  local run, began = { metrics = {}, warnings = {} }, os.clock()
  metrics.extract({ rate = { pattern = "rate: (%S+) ops/s", pick = pick } }, run, box.dir, paths)
  assert(run.metrics.rate == 190, run.warnings[1])
  figures.row(label, size / (os.clock() - began), { at_least = least })
end
local peak = files.read("/proc/self/status"):match "VmHWM:%s*(%d+)"
figures.row("peak memory over all of them, MiB", peak / 1024, { at_most = 32 })
figures.finish()
