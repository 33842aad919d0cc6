local bench = require "benchlua"
local files = require "benchlua.base.files"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local symbol = require "benchlua.collect.stacks.symbol"
local tables = require "benchlua.base.tables"

local STACKED = sandbox.workload "stacked"

local function line_of(comment)
  local before = files.read(stacks.SOURCE):match("^(.-)/%* " .. comment)
  return select(2, before:gsub("\n", "")) + 1
end

local function in_library(name)
  return function(stack) return stack.frames[1] and stack.frames[1].library == name end
end

local function blocked_in(call)
  return function(stack) return stack.state == "blocked" and stack.call == call end
end

local function in_own_loop(stack)
  local frames = stack.frames
  return #frames > 4 and frames[1].library == frames[3].library and frames[3].library == "stacked"
end

describe("a running thread's stack #slow #asan", function()
  it("has inlined frames and lines, with no frame pointer", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2 -g -fomit-frame-pointer", "a name with spaces")
    local watch <close> = stacks.watch(box, { "./a name with spaces", "middle" })
    local stack = watch:await "^_start;.*;main;middle;leaf;inlined_loop$"
    local loop, leaf, middle = table.unpack(stack.frames)
    assert.same({ "running", "a name with spaces" }, { stack.state, stack.thread.program })
    assert.same({}, { stack.cut, stack.spins, stack.call, loop.site, leaf.inlined, middle.calls })
    assert.same(
      { stacks.SOURCE, line_of "the hot line", true },
      { loop.file, loop.line, loop.inlined }
    )
    assert.same(
      { "a name with spaces", line_of "the calling line" },
      { middle.library, middle.line }
    )
    assert.is_true(middle.site > middle.start and loop.start == leaf.start)
  end)

  it("has offsets and no names once stripped, and names again with a debug file", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2 -g -Wl,--build-id,--export-dynamic-symbol=tail_caller")
    local start = tonumber(box:sh("nm stacked").out:match "(%x+) T leaf\n", 16)
    local split = "objcopy --only-keep-debug stacked s.debug && strip stacked && "
    sandbox.exits(0, box:sh(split .. "objcopy --add-gnu-debuglink=s.debug stacked"))
    do
      local watch <close> = stacks.watch(box, { "./stacked", "middle" })
      assert.equal(
        line_of "the hot line",
        watch:await("main;middle;leaf;inlined_loop$").frames[1].line
      )
    end
    stacks.compile(box, "-O0 -g -Wl,--build-id", "s.debug") -- that of another build
    local watch <close> = stacks.watch(box, { "./stacked", "middle" })
    local stack = watch:await(in_own_loop)
    assert.same({ library = "stacked", start = start }, stack.frames[1])
    assert.is_nil(stack.cut)
  end)

  for _, source in ipairs(stacks.SOURCES) do
    it(
      "tells a tail call, a spin loop, a system call and a signal handler, by " .. source,
      function()
        local box = sandbox.new()
        local function await(mode, wanted)
          local watch <close> = stacks.watch(box, { STACKED, mode }, source)
          return watch:await(wanted)
        end
        assert.is_number(await("calls_tail", "main;calls_tail;tail_caller;leaf$").frames[2].start)
        assert.is_true(await("spins", "main;spins$").spins)
        local yielding = await("yields", function(stack) return stack.call == "sched_yield" end)
        assert.equal("running", yielding.state)
        assert.matches(
          "^_start;.*main;interrupted;.*handler;middle",
          await("interrupted", "leaf$").path
        )
      end
    )
  end

  for loop, spins in pairs {
    ["while (atomic_load(&taken)) continue"] = true,
    ["while (atomic_exchange(&taken, 1)) continue"] = true,
    ["while (atomic_flag_test_and_set(&flag)) continue"] = true,
    ["while (!__sync_bool_compare_and_swap(&ring->turn, 7, 1)) continue"] = true,
    ["while (ring->next->turn != count) continue"] = true,
    ["for (;;) continue"] = false,
    ["while (ring->turn != count) ring = ring->next"] = false,
    ["while (taken) sum++"] = false,
    ["while (taken) atomic_fetch_add(&ring->turn, 1)"] = false,
  } do
    it(("takes `%s` for %s"):format(loop, spins and "spinning" or "work"), function()
      local box = sandbox.new()
      box:write("loop.c", [[#include <stdatomic.h>
        atomic_int taken = 1; atomic_flag flag = {1}; long sum;
        struct node { struct node *next; volatile int turn; } node = {&node};
        __attribute__((noipa)) void loops(struct node *ring, int count) { ]] .. loop .. [[; }
        int main(int count, char **words) { loops(&node, count); return 1; }]])
      sandbox.exits(0, box:sh "cc -O2 loop.c -o loop")
      local watch <close> = stacks.watch(box, { "./loop" })
      assert.equal(spins, watch:await("main;loops$").spins or false)
    end)
  end

  it("follows dlopen, and another library at the same address", function()
    local box = sandbox.new()
    box:write(
      "plugin.c",
      [[#include <unistd.h>
      __attribute__((noinline)) void NAME(void) { for (volatile int i = 0; i < 1000000; i++); }
      void run(const char *path) { while (!access(path, F_OK)) NAME(); }]]
    )
    local build = "for name in one two; do cc -shared -fPIC -DNAME=$name plugin.c -o $name.so; done"
    sandbox.exits(0, box:sh(build))
    local watch <close> = stacks.watch(box, { STACKED, "loads", "./one.so", "./two.so" })
    assert.equal("one.so", watch:await("main;loads;run;one$").frames[1].library)
    os.remove(box:path "one.so")
    assert.equal("two.so", watch:await("main;loads;run;two$").frames[1].library)
  end)

  it("follows an exec into a program at the same addresses, which is then deleted", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2 -no-pie", "first")
    stacks.compile(box, "-O1 -no-pie", "second")
    local command = { "./first", "execs", "./second", "middle" }
    local watch <close> = stacks.watch(box, command)
    local before = watch:await("main;execs").thread
    os.remove(box:path "ready")
    box:write("go", "")
    box:await "ready"
    os.remove(box:path "second")
    local stack = watch:await "main;middle;leaf$"
    assert.same({ "first", "second" }, { before.program, stack.thread.program })
    assert.same({ before.tid, "second" }, { stack.thread.tid, stack.frames[1].library })
  end)

  it("has C++ names without their parameters", function()
    local box = sandbox.new()
    box:write(
      "x.cpp",
      [[volatile long n;
      namespace mesh { template <class T> struct Grid {
        __attribute__((always_inline)) void cell(int) const { for (;;) n = n + 1; }
        template <class U> __attribute__((noinline)) U fill(U u) { if (n >= 0) cell(u); return u; } }; }
      int main() { return mesh::Grid<double>().fill(3) + n; }]]
    )
    sandbox.exits(0, box:sh "g++ -O2 -g x.cpp -o x")
    local watch <close> = stacks.watch(box, { "./x" })
    watch:await "main;mesh::Grid<double>::fill<int>;mesh::Grid<double>::cell$"
  end)

  it("has the source's names in Fortran, and the OpenMP call that has no frame", function()
    local box = sandbox.new()
    box:write(
      "x.f90",
      [[module heat
      contains
        subroutine relax(n)
          integer, volatile :: n
          do while (n > 0)
          end do
        end subroutine
      end module
      program solver
        use heat
        use omp_lib
        integer :: n = 1
        !$omp parallel num_threads(2)
        if (omp_get_thread_num() == 0) call relax(n)
        !$omp barrier
        n = 2
        !$omp end parallel
      end program]]
    )
    sandbox.exits(0, box:sh "gfortran -O0 -g -fopenmp x.f90 -o x")
    local watch <close> = stacks.watch(box, { "./x" })
    assert.equal(box:path "x.f90", watch:await(";solver;GOMP_parallel;.*;relax$").frames[1].file)
    local again <close> = stacks.watch(box, { "./x" })
    again:await(function(stack)
      local tail = tables.find(
        stack.frames,
        function(frame) return frame.calls == "GOMP_barrier" end
      )
      return not stack.cut and (tail and tail.line == 15 or stack.path:find "GOMP_barrier")
    end)
  end)
end)

describe("a blocked thread's stack #asan", function()
  for _, flags in ipairs { "-O2", "-O0", "-O2 -fno-omit-frame-pointer", "-O2 -static" } do
    it("is whole with " .. flags, function()
      local box = sandbox.new()
      stacks.compile(box, flags .. " -fno-optimize-sibling-calls")
      for mode, call in pairs { locks = "futex", awaits = "futex", sleeps = "clock_nanosleep" } do
        local watch <close> = stacks.watch(box, { "./stacked", mode })
        local stack = watch:await(
          function(stack) return blocked_in(call)(stack) and not stack.cut end
        )
        assert.matches("^_start;.*;main;" .. mode .. ";", stack.path)
        assert.equal(call == "futex" and "futex" or "asleep", stack.wait)
        assert.equal(mode == "locks" or nil, stack.mutex)
        assert.equal(call == "futex", (stack.address or ""):find "^0x%x+$" ~= nil)
      end
    end)
  end

  it("takes no old return address for its caller", function()
    local box = sandbox.new()
    stacks.compile(box, "-O0")
    local watch <close> = stacks.watch(box, { "./stacked", "misleads" })
    assert.matches(
      "^_start;.*;main;misleads;grows;[%w_]*pause$",
      watch:await(blocked_in "pause").path
    )
  end)

  it("is had without waking the thread, and after the main thread has ended", function()
    local watch <close> = stacks.watch(sandbox.new(), { STACKED, "crowds", "0", "1" })
    local function awaits(stack) return blocked_in "futex"(stack) and stack.path:find ";awaits;" end
    local thread = watch:await(awaits).thread
    local path = ("/proc/%d/task/%d/schedstat"):format(thread.pid, thread.tid)
    sandbox.await_state(thread.tid, "S")
    local before = files.read(path)
    local sampler <close> = bench.sampler()
    local stack = tables.find(stacks.moment(sampler, { thread.pid }).stacks, blocked_in "futex")
    assert.matches("waiter;awaits;", stacks.path(sampler:frames(stack)))
    assert.equal(before, files.read(path))
  end)
end)

describe("generated code #asan", function()
  local function with_map(make)
    local box = sandbox.new()
    local watch <close> = stacks.watch(box, { STACKED, "generates" })
    local start = sandbox.wait_for(
      "its address",
      function() return box:read("stdout"):match "(%x+)\n" end
    )
    local path = ("/tmp/perf-%d.map"):format(watch.process.pid)
    local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })
    box:write("map", ("junk\n1 ffffffffffffffff all\n0x%s 0x6 void Hot.loop()\n"):format(start))
    sandbox.exits(0, box:sh(make:format(path)))
    return watch:await(in_library "[jit]").path
  end

  it(
    "is named by its map",
    function() assert.matches("main;generates;void Hot.loop%(%)$", with_map "cp map %s") end
  )

  it("has no name from a map that is old, a FIFO or a link", function()
    for _, make in ipairs {
      "touch -d yesterday map; cp -p map %s",
      "mkfifo %s",
      'ln -s "$PWD/map" %s',
    } do
      assert.matches("main;generates;%?$", with_map(make))
    end
  end)
end)

describe("a program in a container #asan", function()
  local function contained(box, script)
    local namespaces = "unshare --map-root-user --mount --pid --fork --kill-child"
    if box:sh(namespaces .. " true").status ~= 0 then return nil end
    box:write("inside.sh", script)
    return stacks.watch(box, namespaces .. " sh inside.sh")
  end

  it("is named by the map in its own /tmp, under its own pid", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2")
    local watch <close> = contained(
      box,
      [[mount -t tmpfs own /tmp; ./stacked generates > address &
      until [ -s address ]; do sleep 0.01; done
      echo "$(cat address) 6 Hot.loop" > /tmp/perf-$!.map; : > mapped; wait]]
    )
    if not watch then return pending "there are no user namespaces here" end
    box:await "mapped"
    assert.matches("generates;Hot.loop$", watch:await(in_library "[jit]").path)
  end)

  it("is named by a debug file that only it can see", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2 -g -Wl,--build-id")
    local split = "objcopy --only-keep-debug stacked s.debug && strip stacked && "
    sandbox.exits(0, box:sh(split .. "objcopy --add-gnu-debuglink=s.debug stacked; mkdir own"))
    local watch <close> =
      contained(box, "mount -t tmpfs own own; cp stacked s.debug own; own/stacked middle")
    if not watch then return pending "there are no user namespaces here" end
    watch:await "main;middle;leaf;inlined_loop$"
  end)
end)

describe("damage #asan", function()
  -- A thread that waits for a CPU gives no sample.
  local function first_stack(sampler, process)
    local function has_frames(stack) return stack and stack.sites ~= "" end
    return sandbox.wait_for(
      "a stack",
      function() return tables.find(stacks.moment(sampler, { process.pid }).stacks, has_frames) end
    )
  end

  it("to a stack gives a short one", function()
    local watch <close> = stacks.watch(sandbox.new(), { STACKED, "smashes", "1" })
    local count = 0
    watch:await(function(stack)
      count = count + (stack.path:find "smashes$" and stack.cut and 1 or 0)
      return count == 60
    end)
  end)

  -- The loader reads neither the tables nor the debug information, so the program still runs.
  it("to an executable gives fewer names, and no crash #mutants", function()
    local box, dice = sandbox.new(), random.new(tonumber(os.getenv "SEED") or 1)
    stacks.compile(box, "-O2 -g -static-libgcc")
    local whole, sections = box:read "stacked", {}
    local listing = box:sh("readelf -SW stacked").out
    for name, offset, size in listing:gmatch "%] (%.%S+) +%S+ +%x+ (%x+) (%x+)" do
      if name:find "^%.eh_frame" or name:find "^%.debug" or name:find "tab$" then
        sections[#sections + 1] = { tonumber(offset, 16), tonumber(size, 16) }
      end
    end
    local headers = string.unpack("I8", whole, 41)
    table.insert(sections, { headers, #whole - headers })
    local sampler <close> = bench.sampler()
    local paths = {}
    for round = 1, tonumber(os.getenv "MUTANTS") or 100 do
      local bytes, section = whole, sections[round % #sections + 1]
      for _ = 1, dice:integer(1 + section[2] // 20) do
        local at = section[1] + dice:integer(section[2])
        bytes = bytes:sub(1, at - 1) .. string.char(dice:integer(256) - 1) .. bytes:sub(at + 1)
      end
      if round % 10 == 0 then bytes = bytes:sub(1, #whole - dice:integer(#whole // 3)) end
      os.remove(box:path "ready")
      local path = box:write("mutant" .. round, bytes)
      os.execute("chmod +x " .. path)
      local process <close> =
        bench.spawn { path, round % 3 == 0 and "awaits" or "middle", cwd = box.dir }
      box:await "ready"
      paths[stacks.path(sampler:frames(first_stack(sampler, process)))] = true
      os.remove(path)
    end
    assert.is_true(#tables.keys(paths) > 5)
  end)

  it("to a file after its samples were taken gives no names from the new one", function()
    local box = sandbox.new()
    stacks.compile(box, "-O2")
    local sampler <close> = bench.sampler()
    local process <close> = bench.spawn { "./stacked", "middle", cwd = box.dir }
    box:await "ready"
    local stack = first_stack(sampler, process)
    process:stop()
    box:write("stacked", box:read("stacked"):sub(1, 5000))
    local frames = sampler:frames(stack)
    assert.same({ "stacked" }, { frames[#frames].library, frames[#frames].name })
  end)
end)

describe("a symbol #asan", function()
  it("loses its version, its signature and the marks of a clone", function()
    for raw, name in pairs {
      ["pthread_cond_wait@@GLIBC_2.3.2"] = "pthread_cond_wait",
      ["solve.constprop.0.isra.0.cold"] = "solve",
      ["solve._omp_fn.2"] = "solve._omp_fn.2",
      ["runtime.partition"] = "runtime.partition",
      ["_ZN9PairLJCut7computeEii._omp_fn.0"] = "PairLJCut::compute._omp_fn.0",
      ["_ZN12_GLOBAL__N_14workEv"] = "{anonymous}::work",
      ["_ZZ4mainENKUliE_clEi"] = "main::{lambda(int)#1}::operator()",
      ["_ZZNK1A1fEvENKUlvE_clEv"] = "A::f::{lambda()#1}::operator()",
      ["_ZlsRSoRK1A"] = "operator<<",
      ["_ZltIiEbRK1AIT_ES4_"] = "operator< <int>",
      ["_Znwm"] = "operator new",
      ["_ZNK1AcvbEv"] = "A::operator bool",
      ["_Z4nameB5cxx11v"] = "name",
      ["_ZThn8_N1A1fEv"] = "A::f",
      ["_Z3addIiEDTplfp_fp_ET_"] = "add<int>",
      ["_Z1fIPFviEESt6vectorIT_SaIS3_EEv"] = "f<void (*)(int)>",
      ["_Zbroken"] = "_Zbroken",
    } do
      assert.equal(name, symbol.name(raw))
    end
  end)
end)
