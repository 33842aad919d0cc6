-- Real programs from Debian's packages: the half on which the rules may be tuned. Each is
-- model-labelled from how the program is known to work, before benchlua explained it.
-- sweep.lua describes a case's fields.

local inputs = require "tests.causes.inputs"
local lammps = require "tests.causes.lammps"

local PYTHON = inputs.PYTHON
local HAS_NUMPY = PYTHON .. " -c 'import numpy'"

local PRIMES = [[
import sys
from concurrent.futures import ThreadPoolExecutor

def count_primes(start):
    return sum(all(n % d for d in range(2, int(n**0.5) + 1)) for n in range(start, start + 10000))

with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(count_primes, range(200000, 400000, 10000))))
]]

local MATRIX_BY_MATRIX = [[
import numpy
a = numpy.ones((2000, 2000))
product = numpy.empty_like(a)
for _ in range(7):
    numpy.matmul(a, a, out=product)
]]

local MATRIX_BY_VECTOR = [[
import numpy
a, x = numpy.ones((4000, 4000)), numpy.ones(4000)
for _ in range(220):
    a @ x
]]

local SHARED_VECTOR = [[
import java.util.*;
import java.util.concurrent.*;

public class Ranking {
  public static void main(String[] arguments) throws Exception {
    Random random = new Random(1);
    Vector<Integer> scores = new Vector<>();
    for (int i = 0; i < 20000; i++) scores.add(random.nextInt());
    ExecutorService pool = Executors.newFixedThreadPool(Integer.parseInt(arguments[0]));
    for (int task = 0; task < 100; task++) {
      pool.execute(() -> {
        for (int i = 0; i < 500; i++) scores.indexOf(i);
      });
    }
    pool.shutdown();
  }
}
]]

local GENERATED_HEADER = [[
UNITS := 1.o 2.o 3.o 4.o
all: $(UNITS)
$(UNITS): unit.c tables.h ; gcc -O2 -c -o $@ unit.c
tables.h: generator.c ; gcc -O2 -c generator.c && touch $@
]]

return {
  -- LAMMPS cuts the box in two equal halves, and one of them is empty.
  lammps.case(
    "lammps-half-box",
    { length = 24, width = 9, filled = 11.9, steps = 500 },
    { cause = "imbalance" }
  ),

  -- Each rank has half of the atoms, and its border is small beside its volume.
  lammps.case(
    "lammps-balanced",
    { length = 32, width = 7, steps = 1200, mpirun = inputs.MPIRUN_SHARED_MEMORY },
    { cause = "none", runs = 3 }
  ),

  -- A step of 144 atoms takes less time than the messages that it sends through TCP.
  lammps.case(
    "lammps-tiny-tcp",
    { length = 4, width = 3, steps = 7500, mpirun = inputs.MPIRUN_TCP },
    { cause = "communication" }
  ),

  -- Only the thread that holds the GIL runs Python code.
  {
    name = "python-threads",
    cause = "lock",
    needs = PYTHON,
    files = { ["primes.py"] = PRIMES },
    command = PYTHON .. " primes.py {threads}",
  },

  -- DGEMM works on blocks that fit the cache, and splits evenly.
  {
    name = "openblas-dgemm",
    cause = "none",
    files = { ["dgemm.py"] = MATRIX_BY_MATRIX },
    setup = HAS_NUMPY,
    command = "OPENBLAS_NUM_THREADS={threads} " .. PYTHON .. " dgemm.py",
  },

  -- DGEMV reads a matrix of 128 MB once for each product, with two operations a number.
  {
    name = "openblas-dgemv",
    cause = "bandwidth",
    depends_on_machine = true,
    files = { ["dgemv.py"] = MATRIX_BY_VECTOR },
    setup = HAS_NUMPY,
    command = "OPENBLAS_NUM_THREADS={threads} " .. PYTHON .. " dgemv.py",
  },

  -- Vector.indexOf holds the vector's monitor for the whole search.
  {
    name = "java-vector",
    cause = "lock",
    needs = "javac",
    files = { ["Ranking.java"] = SHARED_VECTOR },
    setup = "javac Ranking.java",
    command = "java Ranking {threads}",
  },

  -- xz gives each thread a block, and the second block is a third of the first.
  {
    name = "xz-uneven-blocks",
    cause = "imbalance",
    needs = "xz",
    setup = inputs.words("words", 190000),
    command = "xz -3 -T{threads} --block-size=2MiB <words >/dev/null",
  },

  -- Every unit needs a generated header, and making that takes more than half of the time.
  {
    name = "make-generated-header",
    cause = "serial",
    needs = "gcc",
    files = {
      Makefile = GENERATED_HEADER,
      ["generator.c"] = inputs.c_source("generate", 120),
      ["unit.c"] = inputs.c_source("unit", 16),
    },
    command = "MAKEFLAGS= make -s -B -j{j}",
  },

  -- The blur is an OpenMP loop, but one thread compresses the PNG, which takes longer.
  {
    name = "magick-blur-to-png",
    cause = "serial",
    needs = "gm",
    setup = "gm convert -size 1400x1400 plasma:fractal -depth 8 in.ppm",
    command = "OMP_NUM_THREADS={threads} gm convert in.ppm -blur 0x4 png:/dev/null",
  },

  -- mpirun binds a lone rank to one core, and with it all of its threads.
  {
    name = "mpirun-zstd",
    cause = "pinning",
    needs = "zstd",
    setup = inputs.words("words", 450000),
    command = inputs.MPIRUN .. "-np 1 zstd -q -f -11 -T{threads} -B1MiB words -o /dev/null",
  },

  -- pigz scales well, but its cgroup allows one CPU.
  {
    name = "pigz-quota",
    cause = "throttled",
    needs = "pigz",
    quota = 1,
    setup = inputs.words("words", 850000),
    command = "pigz -p {threads} <words >/dev/null",
  },

  -- With the global scope all threads write to the same 4 KiB, whose lines bounce between caches.
  {
    name = "sysbench-shared-block",
    cause = "sharing",
    needs = "sysbench",
    command = "sysbench memory --threads={threads} --time=0 --memory-scope=global"
      .. " --memory-access-mode=rnd --memory-block-size=4K --memory-total-size=1536M run",
  },

  -- Each job syncs each of its writes. A second job adds as many again, and uses next to no CPU.
  {
    name = "fio-synced-writes",
    cause = "disk",
    needs = "fio",
    command = "fio --name=log --thread --numjobs={threads} --rw=write --bs=16k --size=4m"
      .. " --io_size=48m --direct=1 --fsync=1 --minimal",
  },
}
