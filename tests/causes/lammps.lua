-- Cases of a Lennard-Jones melt in LAMMPS, and the reading of LAMMPS's own timers.

local inputs = require "tests.causes.inputs"
local tables = require "benchlua.base.tables"

local lammps = {}

local INPUT = [[
units lj
boundary $boundary
lattice fcc 0.8442
region box block 0 $length 0 $width 0 $width
create_box 1 box
region filled block 0 $filled INF INF INF INF
create_atoms 1 region filled
mass 1 1.0
velocity all create 0.5 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix move all nve
$walls
run $steps
]]

-- The box is `length` by `width` by `width` cells, and 2 ranks each get half of its length. Atoms
-- are in the first `filled` cells of the length. A `closed` box has walls and no periodic images.
-- `mpirun` is how to start it, from inputs.lua.
function lammps.case(name, melt, more)
  local input = INPUT:gsub(
    "%$(%a+)",
    tables.merge({
      filled = melt.length,
      boundary = melt.closed and "f f f" or "p p p",
      walls = melt.closed
          and "fix walls all wall/reflect xlo EDGE xhi EDGE ylo EDGE yhi EDGE zlo EDGE zhi EDGE"
        or "",
    }, melt)
  )
  return tables.merge({
    name = name,
    needs = "lmp",
    files = { ["melt.in"] = input },
    command = (melt.mpirun or inputs.MPIRUN) .. "-np {np} lmp -log none -nocite -in melt.in",
    runs = 2,
  }, more or {})
end

-- Of LAMMPS's timers only "Comm" is MPI's time, and only on two conditions. It also holds the
-- copying of periodic images, so these boxes are closed. And the other timers can hold reductions,
-- which this input does not make between its first step and its last.
-- The timers cover only the loop of steps, so that is made nearly all of the run.
local function timed(name, filled, steps)
  local melt = { length = 24, width = 9, filled = filled, steps = steps, closed = true }
  return lammps.case(name, melt, { runs = 1, timers = true })
end

lammps.TIMED = {
  timed("timers-half-box", 11.9, 1200),
  timed("timers-three-quarters", 18, 1100),
  timed("timers-full-box", 24, 1100),
}

-- The seconds of the loop, and the least, mean and most that a rank spent on "Comm".
function lammps.timers(output)
  local least, mean, most = output:match "\nComm%s*| (%S+)%s*| (%S+)%s*| (%S+)"
  return {
    loop = assert(tonumber(output:match "Loop time of (%S+)")),
    least = tonumber(least),
    mean = tonumber(mean),
    most = tonumber(most),
  }
end

return lammps
