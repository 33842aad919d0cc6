-- PYTHONS lists the interpreters, with spaces between them. `make test-pythons` tries all versions.

local lines = require "benchlua.collect.stacks.python.lines"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local PROGRAM = [=[
import ctypes, multiprocessing, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.SIG_DFL)
class Größe:
    def __init__(self):
        naps()  # made
def naps():
    time.sleep(600)  # asleep
def counts():
    while True: pass  # counting
def steps():
    yield counts()  # stepping
def compares(a, b):
    counts()  # compared
def sorts():
    order = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compares)
    ctypes.CDLL(None).qsort(ctypes.create_string_buffer(2), 2, 1, order)  # sorting
def works(_):
    naps()  # working
def nests(depth):
    return nests(depth - 1) if depth else naps()
def threads():
    threading.Thread(target=Größe).start()
    next(steps())
def contends():
    threading.Thread(target=counts).start()
    counts()
def pools():
    multiprocessing.get_context("fork").Pool(1).map(works, [0])
def deep():
    nests(400)
def foreign():
    entry = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(works)
    ctypes.CDLL(None).pthread_create(ctypes.byref(ctypes.c_ulong()), None, entry, None)
    threading.Event().wait()
globals()[sys.argv[1]]()
]=]

-- For every instruction of a large module, the line that Python itself gives.
local ORACLE = [[
import argparse, dis, sys
def show(code):
    table = code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab
    found = [0] * (len(code.co_code) // 2)
    if sys.version_info >= (3, 10):
        for start, end, line in code.co_lines():
            found[start // 2:end // 2] = [line or 0] * ((end - start) // 2)
    else:
        for start, line in dis.findlinestarts(code):
            found[start // 2:] = [line] * len(found[start // 2:])
    print(sys.version_info[1], code.co_firstlineno, "x" + table.hex(), *found)
    for each in code.co_consts:
        if hasattr(each, "co_code"): show(each)
show(compile(open(argparse.__file__, encoding="utf-8").read(), "argparse", "exec"))
]]

local FILE = "mön 日本.py"

local function line_of(remark)
  return select(2, PROGRAM:sub(1, (assert(PROGRAM:find("# " .. remark)))):gsub("\n", "")) + 1
end

local function watch(python, source, mode)
  local box = sandbox.new()
  box:write(FILE, PROGRAM)
  local watched = stacks.watch(box, { python, FILE, mode }, source)
  watched.file = box:path(FILE)
  return watched
end

-- The innermost frames that are in the program's file, as "name:line".
local function own_frames(stack, file, count)
  local found = {}
  for _, frame in ipairs(stack.frames) do
    if frame.file == file and #found < count then
      found[#found + 1] = ("%s:%s"):format(frame.name:match "[^.]*$", frame.line)
    end
  end
  return table.concat(found, " ")
end

local function await(watched, state, ...)
  local wanted = tables.map({ ... }, function(each)
    local name, remark = each:match "(.*):(.*)"
    return name .. ":" .. line_of(remark)
  end)
  return watched:await(
    function(stack)
      return stack.state == state
        and own_frames(stack, watched.file, #wanted) == table.concat(wanted, " ")
    end
  )
end

for _, python in ipairs(text.split(os.getenv "PYTHONS" or "python3", " ")) do
  for _, source in ipairs(stacks.SOURCES) do
    describe(("%s, sampled by %s, #asan"):format(python, source), function()
      it("has the function, file and line of a blocked thread", function()
        local watched <close> = watch(python, source, "threads")
        await(watched, "blocked", "naps:asleep", "__init__:made")
      end)

      it("has those of a running thread, in a generator", function()
        local watched <close> = watch(python, source, "threads")
        await(watched, "running", "counts:counting", "steps:stepping")
      end)

      it("has those of a worker that was forked", function()
        local watched <close> = watch(python, source, "pools")
        local stack = await(watched, "blocked", "naps:asleep", "works:working")
        assert.not_equal(watched.process.pid, stack.thread.pid)
      end)

      it("has those of a thread that C has started", function()
        local watched <close> = watch(python, source, "foreign")
        await(watched, "blocked", "naps:asleep", "works:working")
      end)

      it("has a library's frames between Python's, and not the interpreter's loop", function()
        local watched <close> = watch(python, source, "sorts")
        local stack = watched:await ";sorts;.*qsort.*;compares;counts"
        sandbox.lacks(stack.path, "_PyEval_EvalFrameDefault")
      end)

      it("keeps the innermost frames of a deep recursion", function()
        local watched <close> = watch(python, source, "deep")
        watched:await ";nests;nests;naps;"
      end)

      it("says which thread holds the GIL and which waits for it, if there is one", function()
        local watched <close>, box = watch(python, source, "contends"), sandbox.new()
        local asked = "%s -c 'import sys; print(getattr(sys, \"_is_gil_enabled\", lambda: True)())'"
        local has_gil = sandbox.exits(0, box:sh(asked:format(python))).out == "True\n"
        for _, role in ipairs(has_gil and { "holds", "waits" } or { "none" }) do
          watched:await(
            function(stack) return (stack.gil or "none") == role and stack.path:find ";counts" end
          )
        end
      end)
    end)
  end

  describe(python, function()
    it("gives each instruction the line that it gives itself", function()
      local box, checked = sandbox.new(), 0
      box:write("oracle.py", ORACLE)
      local printed = sandbox.exits(0, box:sh(python .. " oracle.py")).out
      for minor, first, hex, expected in printed:gmatch "(%d+) (%d+) x(%x*) ([^\n]*)" do
        local bytes = hex:gsub("..", function(byte) return string.char(tonumber(byte, 16)) end)
        local found = {}
        for unit = 0, select(2, expected:gsub("%d+", "")) - 1 do
          found[unit + 1] = lines.find(tonumber(minor), bytes, tonumber(first), unit) or 0
        end
        assert.equal(expected, table.concat(found, " "))
        checked = checked + #found
      end
      assert.is_true(checked > 5000)
    end)
  end)
end

describe("a program that only looks like CPython #asan", function()
  -- Every word of its runtime leads back to the runtime, so all its lists are circles.
  local IMPOSTOR = [[#include <fcntl.h>
    #include <pthread.h>
    #include <unistd.h>
    void *_PyRuntime[512], *PyCode_Type[64], *PyUnicode_Type[64], *PyBytes_Type[64];
    __attribute__((noinline)) void _PyEval_EvalFrameDefault(void) { for (;;) usleep(1000); }
    int main(void) {
      for (int i = 0; i < 512; i++) _PyRuntime[i] = _PyRuntime;
      _PyRuntime[22] = (void *)pthread_self();
      close(creat("ready", 0600));
      _PyEval_EvalFrameDefault();
    }]]

  local function build(name)
    local box = sandbox.new()
    box:write("x.c", IMPOSTOR)
    sandbox.exits(0, box:sh("cc -rdynamic -pthread x.c -o " .. name))
    return box
  end

  it("gets no name out of its memory", function()
    local box = build "python3.9"
    local watched <close> = stacks.watch(box, { box:path "python3.9" }, stacks.SOURCES[1])
    local stack = watched:await "main;.*%?;.*usleep"
    for _, frame in ipairs(stack.frames) do
      assert.is_true(frame.library ~= "[python]" or not (frame.name or frame.file or frame.line))
    end
  end)

  it("keeps its C frames and gets a note, if its version is not known", function()
    local box = build "python3.6"
    local command = stacks.awhile "./python3.6"
    sandbox.exits(
      0,
      box:sh(("benchlua run -r 1 --warmup 0 --collect stacks --out out '%s'"):format(command))
    )
    sandbox.has(box:read "out/runs/0001/stacks.folded", "main;_PyEval_EvalFrameDefault;usleep")
    sandbox.has(
      box:runs()[1].collectors.stacks.notes[1],
      "python3.6 is shown with its C functions only"
    )
  end)
end)
