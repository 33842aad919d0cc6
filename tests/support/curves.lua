-- Families of made-up scaling curves. Each member is a function from a count to a throughput.

local simulate = require "tests.support.simulate"

local curves = {}

-- Sockets, last-level caches in each, and cores that share one.
local MACHINES = {
  { 1, 1, 8 },
  { 1, 2, 6 },
  { 2, 1, 12 },
  { 2, 1, 16 },
  { 2, 1, 28 },
  { 2, 4, 6 },
  { 2, 4, 8 },
}

local function amdahl(n, serial) return n / (1 + serial * (n - 1)) end

-- What n threads get of a machine whose second hardware threads add `sibling` each.
local function cpus(n, shape, sibling)
  local got = math.min(n, shape.cores)
    + sibling * math.max(0, math.min(n - shape.cores, shape.cores))
  return got / math.max(1, n / (2 * shape.cores)) ^ 0.1
end

-- Reads between { count, throughput } pairs linearly.
function curves.through(points)
  return function(n)
    local index = 2
    while points[index + 1] and points[index][1] < n do
      index = index + 1
    end
    local low, high = points[index - 1], points[index]
    return low[2] + (high[2] - low[2]) * math.min(1, (n - low[1]) / (high[1] - low[1]))
  end
end

-- Each maker gets `draw(low, high)`, which is even in logarithms, and the machine's shape.
-- The rules of the search were tuned on these.
curves.TUNED = {
  {
    "Amdahl's law",
    function(draw)
      local serial = draw(0.002, 0.5)
      return function(n) return amdahl(n, serial) end
    end,
  },
  {
    "the Universal Scalability Law",
    function(draw)
      local sigma, kappa = draw(0.002, 0.2), draw(0.00002, 0.02)
      return function(n) return n / (1 + sigma * (n - 1) + kappa * n * (n - 1)) end
    end,
  },
  {
    "a knee at the cores",
    function(draw, shape)
      local serial, sibling = draw(0.001, 0.05), draw(0.05, 0.4)
      return function(n) return amdahl(cpus(n, shape, sibling), serial) end
    end,
  },
  {
    "a knee anywhere",
    function(draw)
      local knee, decline = math.floor(draw(3, 100)), draw(0.01, 0.5)
      return function(n) return math.min(n, knee) / math.max(1, n / knee) ^ decline end
    end,
  },
  {
    "a cliff",
    function(draw)
      local edge, serial = math.floor(draw(6, 100)), draw(0.001, 0.01)
      local top, foot, left = amdahl(edge, serial), edge * draw(1.05, 1.5), draw(0.1, 0.5)
      local fall = curves.through { { edge, top }, { foot, left * top }, { 400, left * top / 2 } }
      return function(n) return n <= edge and amdahl(n, serial) or fall(n) end
    end,
  },
  {
    "a false plateau",
    function(draw)
      local flat, gain = math.floor(draw(4, 17)), draw(1.5, 5)
      local full = flat * draw(2, 6)
      return curves.through {
        { 1, 1 },
        { 2, 1.6 },
        { flat, 1.65 },
        { full, 1.6 * gain },
        { 200, 1.5 * gain },
      }
    end,
  },
  {
    "a rough plateau",
    function(draw)
      local knee, points, level, n = draw(2, 12), {}, 1, 1
      while n < 200 do
        level = level ^ 0.8 * draw(0.94, 1.06)
        points[#points + 1] = { n, level * n / (1 + (n / knee) ^ 3) ^ (1 / 3) }
        n = math.max(n + 1, math.floor(n * 1.25))
      end
      return curves.through(points)
    end,
  },
  {
    "a step down at each socket",
    function(draw, shape)
      local serial, cost = draw(0.003, 0.08), draw(0.1, 0.5)
      return function(n)
        local remote = math.min(n - 1, shape.cores - 1) // shape.socket
        return amdahl(cpus(n, shape, 0.15), serial) * (1 - cost) ^ remote
      end
    end,
  },
  {
    "a step up at each cache",
    function(draw, shape)
      local fill = draw(1.5, 4)
      return function(n)
        local used = math.min(n, shape.cores)
        local got = used // shape.cache * fill + math.min(used % shape.cache, fill)
        return got / math.max(1, n / shape.cores) ^ 0.15
      end
    end,
  },
  {
    "dips at odd counts",
    function(draw)
      local sigma, kappa, dip = draw(0.005, 0.1), draw(0.0001, 0.01), draw(0.1, 0.4)
      return function(n)
        return n
          / (1 + sigma * (n - 1) + kappa * n * (n - 1))
          * (n > 1 and n % 2 == 1 and 1 - dip or 1)
      end
    end,
  },
  {
    "whole tasks, a saw",
    function(draw)
      local tasks, cost = math.floor(draw(10, 200)), draw(0.0001, 0.002)
      return function(n) return 1 / (math.ceil(tasks / n) / tasks + cost * n) end
    end,
  },
  {
    "a jump when the data fit the caches",
    function(draw)
      local fit, gain, kappa = draw(5, 60), draw(1.3, 2.5), draw(0.0001, 0.002)
      return function(n)
        return n
          / (1 + 0.02 * (n - 1) + kappa * n * (n - 1))
          * (1 + (gain - 1) / (1 + (fit / n) ^ 8))
      end
    end,
  },
  {
    "two peaks",
    function(draw)
      local first = draw(4, 14)
      local second, height = first * draw(3, 8), draw(0.8, 1.4)
      local function hill(n, top) return 2 / (n / top + top / n) end
      return function(n) return math.max(hill(n, first), height * hill(n, second) ^ 4) end
    end,
  },
}

-- These were first scored when the rules were done.
curves.HELD_ASIDE = {
  {
    "a cliff, and a recovery",
    function(draw)
      local edge, left = math.floor(draw(8, 64)), draw(0.3, 0.7)
      return function(n) return amdahl(n, 0.02) * (n > edge and left or 1) end
    end,
  },
  {
    "three plateaus",
    function(draw)
      local first, gain = draw(2, 6), draw(1.15, 2)
      local second = first * draw(2.5, 4.5)
      local third = second * draw(2.5, 4.5)
      return function(n)
        local steps = math.min(1, (n / second) ^ 4) + math.min(1, (n / third) ^ 4)
        return math.min(n, first) * gain ^ steps / math.max(1, n / third) ^ 0.2
      end
    end,
  },
  {
    "barriers that wait for shared cores",
    function(draw, shape)
      local serial, sibling = draw(0.002, 0.05), draw(0.1, 0.4)
      return function(n)
        local slowest = n > 2 * shape.cores and 0.1 or n > shape.cores and (1 + sibling) / 2 or 1
        return amdahl(n, serial) * slowest
      end
    end,
  },
  {
    "only multiples of four are fast",
    function(draw)
      local sigma, kappa, dip = draw(0.005, 0.1), draw(0.0001, 0.005), draw(0.1, 0.3)
      return function(n)
        return n
          / (1 + sigma * (n - 1) + kappa * n * (n - 1))
          * (n > 2 and n % 4 > 0 and 1 - dip or 1)
      end
    end,
  },
  {
    "a pipeline's slowest stage",
    function(draw)
      local reader, share, cost = draw(4, 60), draw(0.2, 0.5), draw(0.0005, 0.01)
      return function(n)
        local packers = math.max(1, math.floor(n * share + 0.5))
        return math.min(reader, packers / share, n) / (1 + cost * n)
      end
    end,
  },
  {
    "a grid of ranks, whose borders grow when it is not square",
    function(draw)
      local border = draw(0.005, 0.08)
      return function(n)
        local rows = math.floor(math.sqrt(n))
        while n % rows > 0 do
          rows = rows - 1
        end
        return 1 / (1 / n + border * (rows + n // rows - 2) / n + border / 20 * math.log(n))
      end
    end,
  },
  {
    "a loss at two threads, which more make up for",
    function(draw, shape)
      local toll, serial = draw(2, 6), draw(0.002, 0.03)
      return function(n) return n == 1 and 1 or amdahl(cpus(n, shape, 0.2), serial) / toll end
    end,
  },
  {
    "memory that runs out",
    function(draw)
      local room, serial = draw(5, 110), draw(0.002, 0.05)
      return function(n) return amdahl(n, serial) / (1 + 8 * math.max(0, n / room - 1)) ^ 2 end
    end,
  },
}

-- A random member of a family, and simulate's options for the machine that it runs on.
function curves.member(make, generator)
  local sockets, caches, cores = table.unpack(MACHINES[generator:integer(#MACHINES)])
  local shape = { cache = cores, socket = caches * cores, cores = sockets * caches * cores }
  local function draw(low, high) return low * (high / low) ^ generator:uniform() end
  return make(draw, shape), simulate.machine(sockets, caches, cores)
end

return curves
