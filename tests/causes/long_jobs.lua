-- Jobs that are measured by their progress. sweep.lua describes a case's fields.

local inputs = require "tests.causes.inputs"
local lammps = require "tests.causes.lammps"
local sandbox = require "tests.support.sandbox"
local text = require "benchlua.base.text"

local long_jobs = {}

local SOLVER = text.shell_word(sandbox.cause "solver")

-- Over the part that is run, its serial set-up takes longer than its checkpoints do.
long_jobs.CONSTRUCTED = {
  {
    name = "solver-checkpoint",
    cause = "serial",
    guilty = "write_checkpoint",
    needs = SOLVER,
    command = SOLVER .. " {threads} 5000 8",
    fields = { progress = { pattern = "^step (%d+)", total = 5000 } },
    runs = 1,
  },
}

local WATER = [[
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
]]

local WATER_SETTINGS = [[
nsteps = -1
dt = 0.002
coulombtype = PME
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
gen-vel = yes
]]

-- Molecules overlap where the box was cut, and some random velocities would blow the run up.
local RELAXATION = "integrator = steep\nnsteps = 100\ncoulombtype = PME\n"

local WORDS = [[
import collections, random, sys

random.seed(1)
words = ["%x" % random.getrandbits(24) for _ in range(1000000)]
for batch in range(1, int(sys.argv[1]) + 1):
    pairs = collections.Counter(word[:3] for word in random.choices(words, k=40000))
    print("batch", batch, "has", len(pairs), "kinds")
]]

local HEAT = [[
import numpy, sys

field = numpy.random.default_rng(1).random((1200, 1200))
for step in range(1, int(sys.argv[1]) + 1):
    field[1:-1, 1:-1] = (field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]) / 4
    print("step", step)
    if step % 300 == 0:
        numpy.savez_compressed("checkpoint.npz", field)
]]

local melt = lammps.case("", { length = 16, width = 16, steps = "${steps}" })

-- Each does as many steps as the variable STEPS says, on two CPUs unless it `is_serial`. None
-- flushes its output.
long_jobs.REAL = {
  {
    name = "LAMMPS under MPI",
    needs = "lmp",
    files = { ["melt.in"] = "thermo 20\n" .. melt.files["melt.in"] },
    command = inputs.MPIRUN .. "-np 2 lmp -log none -nocite -in melt.in -var steps $STEPS",
    pattern = "^%s*(%d+)%s+%-?[%d.]+%s",
  },
  {
    name = "GROMACS",
    needs = "gmx",
    files = { ["topol.top"] = WATER, ["grompp.mdp"] = WATER_SETTINGS, ["relax.mdp"] = RELAXATION },
    setup = [[
      gmx solvate -cs spc216 -box 3.5 -o cut.gro -p topol.top
      gmx grompp -f relax.mdp -c cut.gro -o relax.tpr
      gmx mdrun -ntmpi 1 -s relax.tpr -c conf.gro
      gmx grompp -maxwarn 3]],
    command = "gmx mdrun -ntmpi 1 -ntomp 2 -v -stepout 20 -nobackup -noconfout -nsteps $STEPS",
    pattern = "step (%d+)",
  },
  {
    name = "ffmpeg",
    needs = "ffmpeg",
    command = "ffmpeg -f lavfi -i testsrc2=size=1280x720 -frames:v $STEPS -c:v libx264 -f null -",
    pattern = "^frame=%s*(%d+)",
  },
  {
    name = "a Python loop",
    is_serial = true,
    needs = inputs.PYTHON,
    files = { ["words.py"] = WORDS },
    command = inputs.PYTHON .. " words.py $STEPS",
    pattern = "^batch (%d+)",
  },
  {
    name = "NumPy with checkpoints",
    is_serial = true,
    needs = inputs.PYTHON,
    files = { ["heat.py"] = HEAT },
    command = inputs.PYTHON .. " heat.py $STEPS",
    pattern = "^step (%d+)",
  },
}

return long_jobs
