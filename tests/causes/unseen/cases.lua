-- The cases of a blind trial. Each was written and model-labelled without a look at the rules, and
-- before benchlua ran it. `make unseen` builds their programs and inputs.
-- sweep.lua describes a case's fields. `line` is where the loss is, in a source of this folder.

local inputs = require "tests.causes.inputs"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local function built(name) return text.shell_word(sandbox.cause("unseen/" .. name)) end
local function input(name) return built("inputs/" .. name) end
local function source(name) return text.shell_word(sandbox.root .. "/tests/causes/unseen/" .. name) end

local OPENMP = "OMP_NUM_THREADS={threads} "
local PYTHON = inputs.PYTHON .. " "
local JAVA = ("java -cp %s "):format(built ".")

-- The mb-mpi on the PATH is a script that calls mpirun itself.
local MRBAYES = "/usr/lib/mrbayes-mpi/mb-mpi"

local WRITTEN = {
  -- Mapping and unmapping a small file costs more than reading it, and each unmapping interrupts
  -- the other thread's CPU.
  {
    name = "c-mail-headers",
    cause = "kernel",
    guilty = "scan_message",
    line = "headers.c:24",
    command = ("%s {threads} %s 36000"):format(built "headers", input "mail"),
  },

  -- Printing every tenth step takes longer than the ten parallel steps.
  {
    name = "c-particle-track",
    cause = "serial",
    guilty = "write_frame",
    line = "particles.c:28",
    command = OPENMP .. built "particles" .. " 340 /dev/null",
  },

  -- The first half of the reads has three quarters of the pairs, and the longer ones.
  {
    name = "cpp-read-pairs",
    cause = "imbalance",
    guilty = "edit_distance",
    line = "duplicates.cpp:31",
    command = built "duplicates" .. " {threads} 195",
  },

  -- Every payment copies the one shared_ptr, and so writes to its count of references.
  {
    name = "cpp-bond-book",
    cause = "sharing",
    guilty = "present_value",
    line = "bonds.cpp:29",
    command = built "bonds" .. " {threads} 850000",
  },

  -- The strips are equal, and two messages through TCP take longer than a step's arithmetic.
  {
    name = "fortran-heat-strips",
    cause = "communication",
    guilty = "exchange_halos",
    line = "heat.f90:11",
    command = inputs.MPIRUN_TCP .. "-np {np} " .. built "heat" .. " 100000",
  },

  -- The parallel loop is the inner one, with under a microsecond of work.
  {
    name = "fortran-river",
    cause = "overhead",
    guilty = "transport",
    line = "tracer.f90:11",
    command = OPENMP .. built "tracer" .. " 3200",
  },

  -- Nearly all the work is the counting, which holds the table's mutex.
  {
    name = "rust-kmers",
    cause = "lock",
    guilty = "add_read",
    line = "kmers.rs:17",
    command = built "kmers" .. " {threads} 2000",
  },

  -- One thread already keeps up with the rate, so both sleep until their slots.
  {
    name = "rust-uploader",
    cause = "waiting",
    guilty = "await_slot",
    line = "uploader.rs:22",
    command = built "uploader" .. " {threads} 110",
  },

  -- The tasks are many and independent, and are dealt out as threads come free.
  {
    name = "rust-queens",
    cause = "none",
    guilty = "count_placements",
    line = "queens.rs:14",
    command = built "queens" .. " {threads} 14 14 14 14",
  },

  -- Beside one worker the collector has the second CPU. Two workers must share theirs with it.
  {
    name = "go-sessions",
    cause = "gc",
    guilty = "buildSessions",
    line = "sessions.go:38",
    command = built "sessions" .. " {workers} 800",
  },

  -- Each number goes through two unbuffered channels, for some nanoseconds of work.
  {
    name = "go-cards",
    cause = "overhead",
    guilty = "checkNumbers",
    line = "cards.go:23",
    command = "GOMAXPROCS={workers} " .. built "cards" .. " {workers} 1600000",
  },

  -- Compressing takes far longer than rendering, and holds the archive's mutex.
  {
    name = "go-archive",
    cause = "lock",
    guilty = "addFile",
    line = "archive.go:27",
    command = built "archive" .. " {workers} 320",
  },

  -- difflib is pure Python, so it holds the GIL.
  {
    name = "python-titles",
    cause = "lock",
    guilty = "best_match",
    line = "titles.py:16",
    command = PYTHON .. source "titles.py" .. " {threads} 140",
  },

  -- The pool's initializer builds the same index in every process, before any takes a page.
  {
    name = "python-speller",
    cause = "startup",
    guilty = "load_dictionary",
    line = "speller.py:14",
    command = PYTHON .. source "speller.py" .. " {processes} " .. input "dictionary",
  },

  -- The parts are equal, and sending them through TCP takes longer than smoothing them.
  {
    name = "python-smoothing",
    cause = "communication",
    guilty = "share_parts",
    line = "smoothing.py:19",
    env = { OPENBLAS_NUM_THREADS = "1" },
    command = inputs.MPIRUN_TCP .. "-np {np} " .. PYTHON .. source "smoothing.py" .. " 1000",
  },

  -- Everything that is allocated stays alive, so the collector copies it while the workers pause.
  {
    name = "java-orders",
    cause = "gc",
    guilty = "loadOrders",
    line = "Orders.java:16",
    command = JAVA .. "Orders {threads} 80",
  },

  -- The method is synchronized for the sake of its counter, and so is its arithmetic.
  {
    name = "java-signer",
    cause = "lock",
    guilty = "signTicket",
    line = "Signer.java:17",
    command = JAVA .. "Signer {threads} 160",
  },

  -- There is a task for each town, and one town is most of the work.
  {
    name = "java-routes",
    cause = "imbalance",
    guilty = "shortestRoutes",
    line = "Routes.java:24",
    command = JAVA .. "Routes {threads} 640 250 270 260 240",
  },

  -- Every worker builds the same index before it says that it is ready for a query.
  {
    name = "node-search",
    cause = "startup",
    guilty = "buildIndex",
    line = "search.js:9",
    command = "node " .. source "search.js" .. " {threads} 950000",
  },

  -- The main thread sorts all the results after the workers have ended.
  {
    name = "node-risk",
    cause = "serial",
    guilty = "percentiles",
    line = "risk.js:15",
    command = "node " .. source "risk.js" .. " {threads} 550000",
  },
}

-- One without `guilty` has no function of its author that could be named.
local PACKAGED = {
  -- All transfers sleep for the one limit on the bandwidth.
  {
    name = "rclone-bwlimit",
    cause = "waiting",
    guilty = "LimitBandwidth",
    needs = "rclone",
    command = "rm -rf copy; rclone --config /dev/null copy --transfers {transfers} --bwlimit 22M "
      .. input "photos"
      .. " copy",
  },

  -- The repository is small, so one goroutine's deriving its key from the password takes longest.
  {
    name = "restic-check",
    cause = "serial",
    guilty = "crypto.KDF",
    needs = "restic",
    env = { RESTIC_PASSWORD = "unseen" },
    command = "GOMAXPROCS={threads} restic check --quiet --read-data --no-lock --no-cache --repo "
      .. built "backups",
  },

  -- Each insertion holds the write lock of the whole B+ tree.
  {
    name = "tokyocabinet-writes",
    cause = "lock",
    guilty = "tcbdbput",
    needs = "tcbmttest",
    command = "tcbmttest write casket {threads} $((400000 / {threads}))",
  },

  -- Extra threads only compress. The main thread parses, which takes far longer.
  {
    name = "bcftools-view",
    cause = "serial",
    guilty = "vcf_parse",
    needs = "bcftools",
    command = "bcftools view --threads $(({threads} - 1)) -Ob -o /dev/null " .. input "calls.vcf",
  },

  -- One thread builds the dictionary from the whole corpus, which takes longer than one epoch.
  {
    name = "fasttext-one-epoch",
    cause = "serial",
    guilty = "Dictionary::",
    needs = "fasttext",
    command = "fasttext skipgram -thread {threads} -epoch 1 -t 1e-6 -loss hs -maxn 0 -verbose 0"
      .. " -output model -input "
      .. input "residues",
  },

  -- A file is a task, and a generated one is most of the package.
  {
    name = "flake8-generated-file",
    cause = "imbalance",
    needs = "/usr/bin/flake8",
    command = "/usr/bin/flake8 --isolated --jobs {jobs} " .. input "package",
  },

  -- The chains are short, and Open MPI first looks for networks in every rank.
  -- The label is wrong for Debian 12's build, which lacks MPI: each rank runs the whole problem.
  {
    name = "mrbayes-short-chains",
    cause = "startup",
    needs = MRBAYES,
    command = ("cp %s .; %s-np {np} %s taxa.nex"):format(input "taxa.nex", inputs.MPIRUN, MRBAYES),
  },

  -- Each file is a task, and handing it over costs more than finding that it is up to date.
  {
    name = "compileall-up-to-date",
    cause = "overhead",
    guilty = "compile_dir",
    needs = inputs.PYTHON,
    command = PYTHON .. "-m compileall -q -j {jobs}" .. (" " .. input "settings"):rep(4),
  },

  -- The recovery blocks are computed apart from each other.
  {
    name = "par2-create",
    cause = "none",
    needs = "par2",
    command = ("rm -f *.par2; par2 create -qq -t{threads} -T{threads} -b200 -c100 -B %s set.par2 %s/*"):format(
      input "photos",
      input "photos"
    ),
  },

  -- The pairs of sequences are aligned apart from each other, and are dealt out evenly.
  {
    name = "parasail-all-pairs",
    cause = "none",
    guilty = "parasail_sw",
    needs = "parasail_aligner",
    command = "parasail_aligner -t {threads} -x -a sw_stats_striped_16 -g /dev/null <&- -f "
      .. input "proteins.fasta",
  },
}

return tables.append(WRITTEN, PACKAGED)
