-- How many threads should xz use, alone and beside a neighbor?
local bench = require "benchlua"

local cpus = math.min(#bench.cpus(), 16)
local megabytes = tonumber(os.getenv "XZ_MEGABYTES") or (2.5 * cpus)
local data = ("%s/benchlua-xz-%x"):format(os.getenv "TMPDIR" or "/tmp", math.random(0))

-- Words drawn from a small vocabulary compress about as text does.
local function generate()
  local file <close> = assert(io.open(data, "wb"))
  math.randomseed(1)
  local vocabulary, line = {}, {}
  for index = 1, 4096 do
    vocabulary[index] = ("%x"):format(math.random(1 << math.random(8, 32)))
  end
  while file:seek() < megabytes * 2 ^ 20 do
    for index = 1, 12 do
      line[index] = vocabulary[math.random(math.random(#vocabulary))]
    end
    assert(file:write(table.concat(line, " "), "\n"))
  end
end

bench.experiment {
  name = "xz",
  -- xz gives each thread whole blocks, so there have to be enough of them.
  command = "xz -1 -T{threads} --block-size=256KiB > /dev/null",
  stdin = data,
  sweep = { threads = bench.powers(1, 2 * cpus), load = { 0, 30 } },
  budget = "35s",
  setup = generate,
  cleanup = function() os.remove(data) end,
}
