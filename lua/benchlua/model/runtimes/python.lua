-- CPython: its one lock, and which of a stack's Python frames are the author's.

local tables = require "benchlua.base.tables"

local function gil(wait)
  wait.kind, wait.what = "lock", "Python's global interpreter lock (GIL)"
  wait.advice = "Only one thread at a time runs Python code. "
    .. "Use processes (`multiprocessing`), or move the work into code that releases the GIL."
  function wait.is_holder(stack) return stack.gil == "holds" end
  return wait
end

local function is_python(frame) return frame.library == "[python]" and frame.file end

local function package_of(frame) return frame.file:match ".*/%a+%-packages/([^/]+)" end

---Such as the few lines that pip writes to start a program, or those of `python -c`.
local function is_launcher(frame)
  return frame.file == "<string>" or frame.name == "<module>" and frame.file:find "/bin/[^/.]*$"
end

local function is_library(frame)
  return package_of(frame)
    or frame.file:find "^<frozen "
    or frame.file:find "/lib%d*/python3[%d.t]*/"
end

---The author's code is what is not installed. Where there is none, the program is itself a package.
local function authors(frames)
  local all = tables.filter(frames, is_python)
  local packages = tables.map(all, package_of)
  for _, is_authors in ipairs {
    function(frame) return not is_library(frame) and not is_launcher(frame) end,
    function(frame) return packages[1] and package_of(frame) == packages[#packages] end,
    is_launcher,
  } do
    local found = tables.filter(all, is_authors)
    if found[1] then return found end
  end
  return all[1] and all
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "Python",
  functions = { "^take_gil", "^drop_gil", "^PyCOND_", "^_?PyMUTEX_" },
  glue = { "^python[%d.t]*$", "^libpython" },
  authors = authors,
  waits = {
    gil { functions = { "^take_gil", "^drop_gil" } },
    gil { functions = { "pthread_cond_", "pthread_mutex_" }, -- where those two have no names
      callers = { "^_PyEval_EvalFrame", "^_?PyEval_%a+Thread$", "^_PyEval_%a+Lock$", "^PyGILState_",
        "^_Py_HandlePending$", "^_PyThreadState_Attach$", "^python[%d.t]*%+0x", "^libpython.*%+0x" } },
  },
}
