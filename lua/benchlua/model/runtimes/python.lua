-- CPython: its one lock, and which of a stack's Python frames are the author's.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local function gil(wait)
  wait.kind, wait.what = "lock", "Python's global interpreter lock (GIL)"
  wait.advice = "Only one thread at a time runs Python code. "
    .. "Use processes (`multiprocessing`), or move the work into code that releases the GIL."
  function wait.is_holder(stack) return stack.gil == "holds" end
  return wait
end

local SCRIPTS = "[python]"

local function is_python(frame) return frame.library == SCRIPTS and frame.file end

local function package_of(frame) return frame.file:match ".*/%a+%-packages/([^/]+)" end

---A launcher is the few lines that pip writes to start a program, or those of `python -c`.
local function is_launcher(frame)
  return frame.file == "<string>" or frame.name == "<module>" and frame.file:find "/bin/[^/.]*$"
end

local function is_library(frame)
  return package_of(frame)
    or frame.file:find "^<" and frame.file ~= "<string>" and frame.file ~= "<stdin>"
    or frame.file:find "/lib%d*/python3[%d.t]*/"
end

local function is_written(frame)
  return is_python(frame) and not is_library(frame) and not is_launcher(frame)
end

---The author's code is what is not installed. Where there is none, the program is itself a package,
---or a module of the standard library that `python -m` has started.
local function authors(frames)
  local all = tables.filter(frames, is_python)
  local packages = tables.map(all, package_of)
  local modules = tables.filter(all, function(frame) return frame.name == "<module>" end)
  for _, is_authors in ipairs {
    is_written,
    function(frame) return packages[1] and package_of(frame) == packages[#packages] end,
    is_launcher,
    function(frame) return modules[1] and frame.file == modules[#modules].file end,
  } do
    local found = tables.filter(all, is_authors)
    if found[1] then return found end
  end
  return all[1] and all
end

---Where a thread or a worker begins. A forked worker has its parent's frames beyond that.
local BEGINNING = "_bootstrap$"

local GLUE = { "^python[%d.t]*$", "^libpython" }

local function is_interpreter(frame) return is_python(frame) or text.matches(GLUE, frame.library) end

local function is_helper(frames)
  for _, frame in ipairs(frames) do
    if is_written(frame) then return false end
    if is_python(frame) and (frame.name or ""):find(BEGINNING) then return true end
  end
  return tables.find(frames, is_interpreter) ~= nil
end

local function is_worker_loop(frame)
  return frame.name == "worker"
      and is_python(frame)
      and frame.file:find "/multiprocessing/pool%.py$"
    or frame.name == "_process_worker"
end

local function worker_step(frames)
  local loop = not is_helper(frames) and tables.find(frames, is_worker_loop)
  if loop then return loop.file, loop.line end
end

---Conditions, queues and joins block in a lock too, but are called by the standard library.
local function is_authors_lock(stack)
  local function is_queue(frame)
    return not is_python(frame) and (frame.name or frame.library or ""):find "^_queue"
  end
  local caller = tables.find(stack.frames, is_python)
  return caller and is_written(caller) and not tables.find(stack.frames, is_queue) or false
end

local function starting(what, chore)
  chore.cause, chore.what, chore.unless = "startup", what, { BEGINNING }
  chore.advice = "Start the workers once and keep them, import less in them, or give each more to do. "
    .. "Workers that are forked inherit what the parent has loaded."
  return chore
end

local function handing_over(chore)
  chore.cause, chore.unless = "overhead", { BEGINNING }
  chore.what = "pickling and passing on tasks and results"
  chore.advice = "Send fewer and larger tasks, as with `chunksize`, and less data with each: "
    .. "give the workers large data once, through an `initializer` or shared memory."
  return chore
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "Python",
  functions = { "^take_gil", "^drop_gil", "^PyCOND_", "^_?PyMUTEX_", "^PyThread_acquire_lock" },
  scripts = SCRIPTS,
  glue = GLUE,
  authors = authors,
  is_helper = is_helper,
  chores = {
    starting("imports", { functions = { "^_find_and_load$", "^PyImport_ImportModuleLevelObject$" } }),
    starting("imports", { functions = { "^_fixup_main_from_" }, encloses = true }),
    starting("starting and ending Python",
      { functions = { "^Py_InitializeFromConfig$", "^Py_FinalizeEx$", "^PyOS_AfterFork_Child$" }, encloses = true }),
    starting("starting and ending Python", { sources = { "/popen_[%l_]+%.py$" }, functions = { "_launch$" } }),
    starting("the workers' initializer", { step = worker_step }),
    handing_over { encloses = true,
      sources = { "/multiprocessing/connection%.py$", "/multiprocessing/queues%.py$", "/multiprocessing/reduction%.py$",
        "/multiprocessing/synchronize%.py$", "/loky/backend/queues%.py$", "/loky/backend/reduction%.py$" } },
    handing_over { sources = { "/multiprocessing/pool%.py$" }, functions = { "_handle_%l+$", "apply_async$", "next$" } },
    handing_over { sources = { "/concurrent/futures/process%.py$", "/loky/process_executor%.py$" },
      functions = { "^_ExecutorManagerThread%.", "^_queue_management_worker$", "submit$" } },
    { cause = "overhead", what = "passing on tasks and results", unless = { BEGINNING },
      sources = { "/concurrent/futures/_base%.py$" } },
    { cause = "gc", what = "garbage collection",
      functions = { "^gc_collect_", "^_PyGC_Collect", "^collect_with_callback$" },
      advice = "Keep fewer objects alive, call `gc.freeze()` once the data is loaded, or raise `gc.set_threshold`." },
  },
  waits = {
    gil { functions = { "^take_gil", "^drop_gil" } },
    gil { functions = { "pthread_cond_", "pthread_mutex_" }, -- where those two have no names
      callers = { "^_PyEval_EvalFrame", "^_?PyEval_%a+Thread$", "^_PyEval_%a+Lock$", "^PyGILState_",
        "^_Py_HandlePending$", "^_PyThreadState_Attach$", "^python[%d.t]*%+0x", "^libpython.*%+0x" } },
    { kind = "lock", what = "a `threading` lock", applies = is_authors_lock, functions = { "^PyThread_acquire_lock" } },
  },
}
