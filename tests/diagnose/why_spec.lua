local activity = require "benchlua.diagnose.stacks.activity"
local analysis = require "benchlua.report.summary"
local files = require "benchlua.base.files"
local folder = require "tests.support.folder"
local reader = require "benchlua.store.reader"
local recording = require "tests.support.recording"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

local stack, blocked, has, lacks = recording.stack, recording.blocked, sandbox.has, sandbox.lacks

local REGION = " ?@libgomp.so.1 main:90"
local RELAX, LOOP = stack "relax:10 worker:50 start:80", stack("relax._omp_fn.0:10" .. REGION)
local READ = stack "strtod@libc.so.6 read_mesh:20 main:85"
local CONDITION = blocked("pthread_cond_wait@libc.so.6 worker:51 start:80", "futex")

local WAITS = {
  ["libgomp, spinning"] = { LOOP, stack "?@libgomp.so.1 ?@libgomp.so.1" },
  ["libgomp, asleep"] = { LOOP, blocked("?@libgomp.so.1", "futex") },
  ["libomp, yielding"] = {
    stack "relax:10 __kmp_invoke_microtask@libomp.so.5",
    stack("sched_yield@libc.so.6 ?@libomp.so.5", { call = "sched_yield" }),
  },
  ["TBB"] = { stack "relax:10 ?@libtbb.so.12", stack "?@libtbb.so.12 ?@libtbb.so.12" },
  ["OpenBLAS"] = {
    stack "relax@libopenblas.so.0 ?@libopenblas.so.0",
    stack("sched_yield@libc.so.6 ?@libopenblas.so.0", { call = "sched_yield" }),
  },
  ["a barrier"] = { RELAX, blocked("pthread_barrier_wait@libc.so.6 worker:51 start:80", "futex") },
  ["a condition variable"] = { RELAX, CONDITION },
  ["a spin loop of its own"] = { RELAX, stack("await:60 worker:51 start:80", { spins = true }) },
}

local function check(why, cause, share, name)
  assert.equal(cause, why.cause, why.text)
  assert.near(share, why.share, 0.01)
  assert.equal(name, why.where[1] and why.where[1].name)
  local sum = 0
  for _, part in pairs(why.account) do
    assert.is_true(part >= 0)
    sum = sum + part
  end
  assert.near(1, sum, 1e-9)
end

-- All work for the share `together` of the run, and then only the first thread, which runs `alone`.
local function then_alone(count, together, work, alone, wait, more)
  return recording.explain(tables.merge({
    count = count,
    wall = 1 / (together * count + 1 - together),
    doing = function(thread, phase)
      return phase < together and work or thread == 1 and alone or wait
    end,
  }, more or {}))
end

for _, count in ipairs { 2, 64, 128 } do
  describe(("at %d threads, why"):format(count), function()
    local lost = 0.6 * (count - 1) / count

    for _, name in ipairs(tables.keys(WAITS)) do
      local work, wait = table.unpack(WAITS[name])

      it("tells serial code from uneven work, for " .. name, function()
        check(then_alone(count, 0.4, work, READ, wait), "serial", lost, "read_mesh")
        local why = then_alone(count, 0.4, work, work, wait)
        check(why, "imbalance", lost, "relax")
      end)
    end

    for name, wait in pairs {
      ["a mutex"] = blocked(
        "__lll_lock_wait@libc.so.6 insert:30 start:80",
        "futex",
        { mutex = true }
      ),
      ["a spin lock"] = stack "pthread_spin_lock@libc.so.6 insert:30 start:80",
      ["an OpenMP critical section"] = stack(
        "?@libgomp.so.1 insert:30>GOMP_critical_start" .. REGION
      ),
      ["an OpenMP lock"] = stack("?@libomp.so.5 insert:30>omp_set_lock ?@libomp.so.5"),
      ["a spin loop"] = stack("acquire:5 insert:30 start:80", { spins = true }),
      ["sem_wait"] = blocked("sem_wait@libc.so.6 insert:30 start:80", "futex"),
    } do
      it("blames the line that takes " .. name, function()
        local holding = stack "hash:40 insert:31 start:80"
        local why = recording.explain {
          count = count,
          wall = 1,
          doing = function(thread, phase, threads)
            return math.floor(phase * 50) % threads + 1 == thread and holding or wait
          end,
        }
        check(why, "lock", 1 - 1 / count, "insert")
        assert.same({ "/src/solver.c", 30 }, { why.where[1].file, why.where[1].line })
        has(why.rows[2].detail, name)
        assert.same({ "hash", true }, { why.where[2].name, why.where[2].overlaps })
      end)
    end

    it("tells a rank that waits for another from communication", function()
      local forces = stack "forces:10 main:90"
      local send =
        stack "opal_progress@libopen-pal.so.40 ?@libpsm2.so.2 PMPI_Send@libmpi.so.40 exchange:20 main:91"
      local why = then_alone(count, 0.4, forces, forces, send, { mpi = true })
      check(why, "imbalance", lost, "forces")
      has(
        why.rows[2].detail,
        "in MPI_Send, called from exchange (solver.c:20), while rank 0 runs forces"
      )
      assert.near(1 - lost, why.mpi.load_balance, 0.01)
      assert.near(1, why.mpi.communication_efficiency, 0.01)
      assert.near(0.6, why.mpi.ranks[count].calls.MPI_Send, 0.01)

      why = recording.explain {
        count = count,
        wall = 2 / count,
        mpi = true,
        doing = function(_, phase, ranks) return (ranks == 1 or phase < 0.5) and forces or send end,
      }
      check(why, "communication", 0.5, "exchange")
      assert.near(0.5, why.mpi.communication_efficiency, 0.01)
    end)

    for cause, controls in pairs {
      bandwidth = { cpu = 1.01, memory = 1.6 },
      core = { cpu = 1.8, memory = 1.7 },
      sharing = { cpu = 1.02, memory = 0.99 },
      inflation = false,
    } do
      it("names the function that grows, and by the controls " .. cause, function()
        local steady = stack "setup:5 start:80"
        local why = recording.explain {
          count = count,
          wall = 2 / count,
          controls = controls,
          doing = function(_, phase, threads)
            return phase < (threads == 1 and 0.8 or 0.4) and steady or RELAX
          end,
        }
        check(why, cause, 0.5, "relax")
        assert.equal(1, #why.grown)
        assert.near(0.2, why.grown[1].before, 0.01)
        assert.near(1.2, why.grown[1].after, 0.01)
      end)
    end

    it(
      "blames the neighbor, and not the work, for waiting on a thread that it keeps from its CPU",
      function()
        local wait = WAITS["libgomp, spinning"][2]
        local why = recording.explain {
          count = count,
          wall = 2 / count,
          doing = function(thread, phase) return (thread == 1 or phase < 0.5) and LOOP or wait end,
          run = function(threads)
            local details = { queued = { { tid = 100, seconds = 1 / count } } }
            local metrics = { ["threads.queued"] = 0.5, ["cpu.others"] = 0.5 }
            return threads > 1
                and { metrics = metrics, collectors = { threads = { details = details } } }
              or {}
          end,
        }
        check(why, "neighbor", 0.5, nil)
      end
    )
  end)
end

describe("why", function()
  it("names where the work's time goes when little is lost", function()
    local why = then_alone(2, 0.9, RELAX, RELAX, CONDITION)
    check(why, "none", 0.05, "relax")
    has(why.text, "It scales well to 2 threads, at 95% efficiency.")
  end)

  it("names the GIL, and not the interpreter's nameless function", function()
    local wait = blocked(
      "pthread_cond_timedwait@libc.so.6 ?@python3 _PyEval_EvalFrameDefault@python3",
      "futex"
    )
    local work = stack "_PyEval_EvalFrameDefault@python3"
    local why = then_alone(2, 0, work, work, wait)
    check(why, "lock", 0.5, "_PyEval_EvalFrameDefault")
    has(why.text, "(GIL)")
    has(why.advice, "multiprocessing")
  end)

  it("names the serial function, and not a helper that parallel code calls too", function()
    local why = then_alone(
      2,
      0.4,
      stack "sum:1 worker:50 start:80",
      stack "sum:1 merge:70 main:85",
      CONDITION
    )
    check(why, "serial", 0.3, "merge")
  end)

  it(
    "calls a function serial where one line calls it alone, though another line does not",
    function()
      local why = then_alone(2, 0.4, stack "relax:10 step:50", stack "relax:10 step:60", CONDITION)
      assert.equal("serial", why.cause)
    end
  )

  it("goes by OpenMP's regions where the threads' own code does not tell", function()
    local spins, helper = WAITS["libgomp, spinning"][2], stack "relax._omp_fn.0:10"
    assert.equal("serial", then_alone(2, 0.4, LOOP, helper, spins).cause)
    local section = stack "solve:5 ?@libgomp.so.1"
    local why = recording.explain {
      count = 2,
      wall = 1 / 1.4,
      doing = function(thread, phase)
        return thread == 1 and section or phase < 0.4 and LOOP or spins
      end,
    }
    assert.equal("imbalance", why.cause)
  end)

  it("tells two functions with one name apart", function()
    local parallel, serial = stack "convert#9:9 worker:50", stack "convert#6:6 main:85"
    local why = then_alone(2, 0.4, parallel, serial, CONDITION)
    assert.same({ "serial", "convert", 6 }, { why.cause, why.where[1].name, why.where[1].line })
  end)

  for what, case in pairs {
    ["the script that calls a package"] = { "fit", "solve", "/home/app.py", "/bin/run" },
    ["the package that is the program"] = {
      "fit",
      "solve",
      "/x/site-packages/app/a.py",
      "/bin/app",
    },
    ["a command's own text"] = {
      "<module>",
      "fit",
      "/usr/lib/python3.9/a.py",
      "<string>",
      "/usr/lib/python3.9/b.py",
    },
  } do
    it("takes for the author of a Python program " .. what, function()
      local function frame(name, file) return { name = name, file = file, library = "[python]" } end
      local frames = {
        { name = "PyNumber_Add", library = "python3.9" },
        frame("solve", case[5] or "/x/site-packages/numpy/linalg.py"),
        frame("fit", case[3]),
        frame("<module>", case[4]),
      }
      local seen = activity.of({ { state = "running", frames = frames } })[1]
      assert.same({ case[1], case[2] }, { seen.authors[1].name, seen.inside })
    end)
  end

  it("names the uneven function, and not a helper that even ones call too", function()
    local even, uneven =
      stack "sqrt:1 burn:2 smooth:5 worker:50", stack "sqrt:1 burn:2 trace:9 worker:51"
    local why = recording.explain {
      count = 2,
      wall = 1 / 1.6,
      doing = function(thread, phase)
        return phase < 0.5 and even or (phase < 0.6 or thread == 1) and uneven or CONDITION
      end,
    }
    check(why, "imbalance", 0.2, "trace")
  end)

  it("calls a lone reader serial, though it shares a helper with the workers", function()
    local reads, works = stack "sum:1 parse:20 reader:30", stack "sum:1 consume:40 worker:50"
    local why = recording.explain {
      count = 2,
      idle = 1,
      wall = 1,
      doing = function(thread, phase, count)
        local turn = math.floor(phase * 200) % 10
        return thread == 1 and reads
          or turn < 2 and turn % count == thread - 2 and works
          or CONDITION
      end,
    }
    assert.same({ "serial", "parse" }, { why.cause, why.where[1].name })
  end)

  it("says of a count that sometimes fails only how its good runs went", function()
    local runs = 0
    local results = folder.results {
      axes = { { name = "threads", values = { 1, 2 } } },
      cpus = 2,
      measure = function(params)
        runs = runs + params.threads - 1
        if params.threads == 2 and runs > 1 then return { status = "failed", exit_code = 1 } end
        return { wall = 0.8 / params.threads ^ 2, user = 0.4, sys = 0 }
      end,
    }
    local summary = analysis.summarize(reader.open(folder.write(results, sandbox.new():path "out")))
    has(summary.scaling[1].why.text, "The runs of 2 threads that went well are 200% efficient.")
  end)

  it("names the function under which a cost is spread thin", function()
    local parts = tables.map(
      { 1, 2, 3, 4, 5, 6 },
      function(n) return stack(("parse%d:%d load:70 main:85"):format(n, n)) end
    )
    local why = recording.explain {
      count = 2,
      wall = 1 / 1.4,
      doing = function(thread, phase)
        return phase < 0.4 and RELAX
          or thread == 1 and parts[math.floor(phase * 200) % 6 + 1]
          or CONDITION
      end,
    }
    check(why, "serial", 0.3, "load")
  end)

  it("gives a package's nameless function as the one through which it was entered", function()
    local work = stack "?@liblzma.so.5 lzma_code@liblzma.so.5 ?@xz"
    check(then_alone(2, 0.4, work, work, CONDITION), "imbalance", 0.3, "lzma_code")
  end)

  it("gives a library's function as the author's line that calls it", function()
    local work = stack "?@liblzma.so.5 lzma_code@liblzma.so.5 pack:7 start:80"
    local first = then_alone(2, 0.4, work, work, CONDITION).where[1]
    assert.same({ "pack", 7, "lzma_code" }, { first.name, first.line, first.inside })
  end)

  it("gives a function with no symbol by its library and offset", function()
    local work = stack "?@liblzma.so.5"
    check(then_alone(2, 0.4, work, work, CONDITION), "imbalance", 0.3, "liblzma.so.5+0x1a0")
  end)

  for name, library in pairs { R = "libR.so", Ruby = "libruby-3.1.so.3.1", Perl = "perl" } do
    it("says that it cannot see into " .. name .. ", and blames none of its functions", function()
      local work = stack(("dgemm_@libblas.so.3 call@%s eval@%s"):format(library, library))
      local why = then_alone(2, 0.4, work, work, CONDITION)
      assert.same({ name .. " code", "dgemm_" }, { why.where[1].name, why.where[1].inside })
      assert.equal(1, #why.where)
      has(why.missing, "cannot see into " .. name)
    end)
  end

  it("names Ruby's lock, though one thread holds it for most of the run", function()
    local function in_ruby(frames) return (frames:gsub("RUBY", "libruby-3.1.so.3.1")) end
    local work = stack(in_ruby "?@RUBY rb_vm_exec@RUBY")
    local function waits(callers)
      return blocked(in_ruby("pthread_cond_timedwait@libc.so.6 ?@RUBY " .. callers), "futex")
    end
    local why = then_alone(2, 0, work, work, waits "rb_threadptr_execute_interrupts@RUBY")
    assert.equal("lock", why.cause)
    has(why.text, "(GVL)")
    assert.not_equal("lock", then_alone(2, 0, work, work, waits "rb_vm_exec@RUBY").cause)
  end)

  it("says that a rank's threads wait for one of them, and not the rank for itself", function()
    local clauses = require "benchlua.report.why.clauses"
    local blame = { by = "runners", waiter = 0, runner = 0, places = { { name = "read_mesh" } } }
    blame.wait = { waits_in = "an OpenMP barrier" }
    assert.equal(
      "threads of rank 0 wait at an OpenMP barrier, while one thread runs read_mesh",
      clauses.of({}, { cause = "serial", blame = blame })
    )
  end)

  it("says how to get the names of code that was compiled at run time", function()
    local work = stack "?@[jit]"
    has(then_alone(2, 0.4, work, work, CONDITION).missing, "perf-PID.map")
  end)

  it("says how to get the names of a program that has no symbols", function()
    local work = stack "?@solver"
    has(then_alone(2, 0.4, work, work, CONDITION).missing, "solver has no symbols")
    assert.is_nil(then_alone(2, 0.4, RELAX, RELAX, CONDITION).missing)
  end)

  it("says how to get the lines of a program that has only names", function()
    local work = stack "mix@solver"
    has(then_alone(2, 0.4, work, work, CONDITION).missing, "solver has no line numbers")
  end)

  it("tells ranks that never call MPI from threads that share data", function()
    local case = { count = 2, wall = 1, controls = { cpu = 1, memory = 1 } }
    function case.doing() return RELAX end
    has(recording.explain(case).advice, "64 bytes")
    local why = recording.explain(tables.merge(case, { mpi = true }))
    assert.equal("sharing", why.cause)
    has(why.text, "the ranks repeat each other's work")
    has(why.advice, "built with MPI")
  end)

  it("knows a runtime that the experiment describes", function()
    local wait = stack "pool_idle@libpool.so start:80"
    assert.equal("inflation", then_alone(2, 0.4, RELAX, RELAX, wait).cause)
    local runtimes =
      { { name = "pool", libraries = { "^libpool" }, otherwise = { kind = "barrier" } } }
    check(
      then_alone(2, 0.4, RELAX, RELAX, wait, { plan = { runtimes = runtimes } }),
      "imbalance",
      0.3,
      "relax"
    )
  end)

  it("is overhead when the threads wait for each other and none works", function()
    local wait = WAITS["libgomp, spinning"][2]
    local why = recording.explain {
      count = 2,
      wall = 1,
      doing = function(_, phase, threads) return (threads == 1 or phase < 0.5) and LOOP or wait end,
    }
    check(why, "overhead", 0.5, "relax")
    has(why.advice, "fewer and larger pieces")
  end)

  it("leaves no word on the screen that contradicts it", function()
    local _, summary, dir = then_alone(2, 0.1, LOOP, LOOP, WAITS["libgomp, spinning"][2])
    local screen = terminal.render(summary, reader.open(dir))
    assert.equal("imbalance", summary.points[2].bottleneck.kind)
    has(screen, "Why 2 threads give 1.10× and not 2×: the work is uneven.")
    for _, word in ipairs { "inflation", "limit is", "still gaining" } do
      lacks(screen, word)
    end
  end)

  it("comes from the collectors when the stacks are damaged, and says so", function()
    local _, _, dir = then_alone(2, 0.4, RELAX, READ, CONDITION)
    local path = dir .. "/explain/runs/0002/stacks.jsonl"
    local whole = files.read(path)
    for _, damage in ipairs {
      "garbage\n",
      '{"t":1,"changes":[9,9]}\n',
      '{"t":1}\n',
      '{"stack":9,"frames":[99]}\n',
      '{"frame":1,"name":5}\n',
      "[]\n5\n",
    } do
      files.replace(path, damage .. whole)
      local why = analysis.summarize(reader.open(dir)).scaling[1].why
      has(why.missing, "of stacks.jsonl is damaged")
      assert.same({ "serial", {} }, { why.cause, why.where })
    end
  end)
end)

describe("a rank's time in MPI", function()
  it("is not cut short by a sample inside MPI_Init that lacks its callers", function()
    local init, send = stack "PMPI_Init@libmpi.so.40 main:5", stack "PMPI_Send@libmpi.so.40 main:9"
    local cut = stack("?@ld-linux-x86-64.so.2", { cut = true })
    local why = recording.explain {
      count = 2,
      wall = 1,
      mpi = true,
      doing = function(rank, phase)
        if phase < 0.1 then return phase > 0.04 and phase < 0.05 and cut or init end
        return rank == 1 and RELAX or send
      end,
    }
    assert.near(1, why.mpi.ranks[2].mpi, 0.01)
  end)

  it("does not start again at a late sample that has the stack of a wait in MPI_Init", function()
    local init, send = stack "PMPI_Init@libmpi.so.40 main:5", stack "PMPI_Send@libmpi.so.40 main:9"
    local why = recording.explain {
      count = 2,
      wall = 1,
      mpi = true,
      doing = function(rank, phase)
        if phase < 0.1 or rank == 1 and phase > 0.98 then return init end
        return (rank == 1 or phase < 0.55) and RELAX or send
      end,
    }
    assert.equal(2, #why.mpi.ranks)
    assert.near(0.75, why.mpi.load_balance, 0.01)
  end)
end)

describe("why invents no cause", function()
  local function works() return RELAX end

  it("on a machine whose own speed varies as much as the work's", function()
    for pace, cause in pairs { [1.05] = "sharing", [1.3] = "unknown", [3] = "unknown" } do
      local controls = { cpu = 1, memory = 1 }
      local why =
        recording.explain { count = 2, wall = 0.7, doing = works, controls = controls, pace = pace }
      assert.equal(cause, why.cause)
      assert.equal(cause ~= "sharing", (why.missing or ""):find "too unsteady" ~= nil)
    end
  end)

  it("by elimination, when some runs of the count were not slower at all", function()
    local why = recording.explain {
      count = 2,
      wall = 0.7,
      doing = works,
      controls = { cpu = 1, memory = 1 },
      sampled_paces = { 0.7, 0.7, 0.7 },
    }
    assert.equal("unknown", why.cause)
  end)

  it("from an objective that is no speed", function()
    local _, summary = recording.explain {
      count = 2,
      wall = 0.5,
      doing = works,
      run = function() return { max_rss = 1000 } end,
      plan = { objective = { name = "max_rss", direction = "minimize" } },
    }
    assert.equal("none", summary.choice[1].why.cause)
    lacks(summary.choice[1].why.text, "Why")
  end)

  it("from a part of the run that the objective does not time", function()
    local function why_with(solve)
      return then_alone(2, 0.3, RELAX, READ, CONDITION, {
        run = function(count) return { metrics = { solve = count == 1 and 1 or solve } } end,
        plan = { objective = { name = "solve", direction = "minimize" } },
      })
    end
    assert.equal("serial", why_with(0.75).cause)
    assert.same({ "unknown", {} }, { why_with(0.6).cause, why_with(0.6).where })
    has(why_with(0.6).text, "times only a part of the run")
  end)

  it("and answers when no point keeps a limit", function()
    local _, summary = recording.explain {
      count = 2,
      wall = 0.5,
      doing = works,
      run = function() return { max_rss = 1000 } end,
      plan = { at_most = { max_rss = 1 } },
    }
    has(summary.answers[1].headline, "No answer")
  end)

  it("in the JVM's own mutexes, which are held while it collects garbage", function()
    local heap =
      "pthread_mutex_lock@libc.so.6 Mutex::lock_contended@libjvm.so Mutex::lock@libjvm.so ?@[jit]"
    local collects = stack "collect@libjvm.so VMThread::run@libjvm.so"
    local waits = blocked(heap, "futex", { mutex = true })
    assert.equal("gc", then_alone(2, 0.2, stack "?@[jit]", collects, waits).cause)
  end)
end)

describe("the count that why explains", function()
  local function why_of(walls, cpus, name)
    local counts = table.move({ 1, 2, 4, 8 }, 1, #walls, 1, {})
    local results = folder.results {
      axes = { { name = name or "threads", values = counts } },
      cpus = cpus,
      measure = function(params)
        local wall = walls[math.floor(math.log(params[name or "threads"], 2) + 1.5)]
        if not wall then return { status = "failed", exit_code = 1 } end
        return { wall = wall, user = 4, sys = 0, metrics = { ["threads.samples"] = 10 } }
      end,
    }
    return analysis.summarize(reader.open(folder.write(results, sandbox.new():path "out"))).scaling[1].why
  end

  it("is the first above the recommended one that fits the CPUs, or else that one", function()
    assert.equal(4, why_of({ 4, 2, 2, 2 }, 8).count)
    assert.equal(2, why_of({ 4, 2, 2, 2 }, 2).count)
    assert.equal(8, why_of({ 4, 2, 1.5, 1 }, 8).count)
    assert.equal(1, why_of({ 4, 4 }, 1).count)
  end)

  it("is said to be slower, or the next one to fail", function()
    has(why_of({ 4, 2, 3 }, 8).text, "Why 4 threads are slower than 2")
    has(why_of({ 4, 2, false }, 8).text, "The next count, 4 threads, fails.")
  end)

  it("is on an axis named np, j or workers too, also in a folder that names no scale", function()
    for name, words in pairs { np = "2 ranks", j = "2 jobs", workers = "2 workers" } do
      has(why_of({ 4, 4 }, 2, name).text, "Why " .. words .. " give 1.00× and not 2×")
    end
  end)

  it(
    "names the way to the stacks that it lacks",
    function() has(why_of({ 4, 4 }, 2).missing, "benchlua explain DIR") end
  )
end)

describe("the line to change", function()
  local BARRIER = stack "?@libgomp.so.1 sweep:8 main:90"

  it("is an uneven OpenMP loop's, and not that of a function which its body calls", function()
    local work = stack("force:30 sweep._omp_fn.0:10" .. REGION)
    local why = then_alone(2, 0.4, work, work, BARRIER)
    check(why, "imbalance", 0.3, "force")
    assert.same({ "sweep", 8 }, { why.place.name, why.place.line })
  end)

  it("stays in the loop's body where that does the work itself", function()
    local work = stack("sweep._omp_fn.0:10" .. REGION)
    assert.equal(10, then_alone(2, 0.4, work, work, BARRIER).place.line)
  end)

  -- The first thread is the only one that is ever seen to run.
  local function among_sleepers(sleep_of_others)
    local FEED, PAUSE = stack "main:9", blocked("nanosleep@libc.so.6 main:10", "nanosleep")
    return recording.explain {
      count = 2,
      idle = 1,
      wall = 0.5,
      doing = function(thread, phase, count)
        if thread == 1 then return phase < 0.05 and FEED or PAUSE end
        return sleep_of_others(thread, count)
      end,
    }
  end

  local NAP = blocked("nanosleep@libc.so.6 serve:4 start:80", "nanosleep")

  it("is where a pool sleeps, though none of its threads was seen to run", function()
    assert.equal("serve", among_sleepers(function() return NAP end).place.name)
  end)

  it("is not where one thread sleeps beside the program", function()
    assert.equal("main", among_sleepers(function(thread) return thread == 2 and NAP end).place.name)
  end)
end)

describe("a winner with more threads than CPUs", function()
  local function summary_with(running, queued)
    local function measure(params)
      local n = params.threads
      local used, wall = ({ 1, 1.3, [4] = running })[n], ({ 1, 0.77, [4] = 0.5 })[n]
      local metrics = { ["threads.samples"] = 10, ["threads.running"] = used }
      metrics["threads.queued"] = n == 4 and queued or 0
      return { wall = wall, user = used * wall, sys = 0, metrics = metrics }
    end
    local results =
      folder.results { axes = { { name = "threads", values = { 1, 2, 4 } } }, measure = measure }
    local summary = analysis.summarize(results)
    return summary.choice[1], terminal.render(summary, results)
  end

  it("is explained by the count that fits them, and predicts nothing", function()
    local winner, screen = summary_with(2, 2)
    assert.same({ 4, 2 }, { winner.count, winner.why.count })
    lacks(screen, "Use no more threads")
    lacks(screen, "Predicted")
  end)

  it(
    "is explained itself if they do not queue",
    function() assert.equal(4, summary_with(1.4, 0).why.count) end
  )
end)

describe("a program that scales well, but whose threads were not sampled", function()
  it("is not said to need more CPUs", function()
    local function measure(params) return { wall = 1 / params.threads, user = 0.01, sys = 0 } end
    local results =
      folder.results { axes = { { name = "threads", values = { 1, 2 } } }, measure = measure }
    local advice = analysis.summarize(results).choice[1].why.advice
    has(advice, 'the collectors "system" and "threads"')
  end)
end)
