-- Node.js, with V8 and libuv.

local tables = require "benchlua.base.tables"

local NODE = { "^node$", "^nodejs$", "^libnode%.", "^libuv%.", "^libabsl_" }

local SCRIPTS = "[javascript]"

local function is_script(frame)
  return frame.library == SCRIPTS and frame.name and not (frame.file or ""):find "^node:"
end

local function package_of(frame)
  local path = (frame.file or ""):match ".*/node_modules/(.*)"
  return path and (path:match "^@[^/]*/[^/]*" or path:match "^[^/]*")
end

---The author's code is what is not installed. Where there is none, the program is itself a package.
local function authors(frames)
  local all = tables.filter(frames, is_script)
  local own = tables.filter(all, function(frame) return not package_of(frame) end)
  local outermost = all[1] and package_of(all[#all])
  return own[1] and own
    or outermost and tables.filter(all, function(frame) return package_of(frame) == outermost end)
end

local function is_in(call)
  return function(stack) return (stack.call or ""):find(call) ~= nil end
end

local function has(frames, name)
  return tables.find(frames, function(frame) return frame.name == name end) ~= nil
end

local function is_in_pool(stack) return has(stack.frames, "worker") end

---A worker first runs its module, and then its handlers of messages.
local function worker_step(frames)
  if not (has(frames, "node::worker::Worker::Run") and authors(frames)) then return nil end
  local is_handling = has(frames, "node::worker::MessagePort::OnMessage")
  return "thread", has(frames, "executeUserEntryPoint") and 1 or is_handling and 2 or nil
end

local MORE_MEMORY = "Allocate less, or reuse the objects. Or give the young generation more room: "
  .. "`node --max-semi-space-size=128`."

local COLLECTS = { "^v8::internal::Heap::CollectGarbage$", "^v8::internal::IncrementalMarking::" }

local ON_A_HELPER = { "::PlatformWorkerThread$" }

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "Node.js",
  libraries = NODE,
  sources = { "^node:" },
  glue = { "^libc[.-]", "^libstdc%+%+", table.unpack(NODE) },
  scripts = SCRIPTS,
  authors = authors,
  renames = { ["(.)%.<anonymous>$"] = "%1" },
  waits = {
    { kind = "gc", what = "garbage collection", functions = COLLECTS, applies = is_in "^futex$", advice = MORE_MEMORY },
    -- Programs build their locks, barriers and queues from this one call.
    { kind = "futex", what = "Atomics.wait", functions = { "^v8::internal::FutexEmulation::" } },
    { kind = "spin", what = "a loop around Atomics", functions = { "^Builtins_AtomicsLoad$", "^Builtins_Atomics%a*Exchange$" } },
    { kind = "futex", what = "V8's idle helpers", functions = ON_A_HELPER, applies = is_in "^futex$" },
    { kind = "futex", what = "libuv's idle pool", functions = { "^uv_cond_wait$" }, applies = is_in_pool },
    { kind = "io", what = "the event loop", functions = { "^uv__io_poll$" }, applies = is_in "^epoll_p?wait" },
  },
  chores = {
    { cause = "gc", what = "garbage collection", functions = COLLECTS, advice = MORE_MEMORY },
    { cause = "startup", what = "the JIT compiler's warm-up", background = true, within = ON_A_HELPER,
      functions = { "^v8::internal::.*[cC]ompil", "^v8::internal::maglev::" },
      advice = "Give it a longer run, since each worker compiles the hot functions anew." },
    { cause = "gc", what = "garbage collection", background = true, functions = ON_A_HELPER, advice = MORE_MEMORY },
    { cause = "startup", what = "starting and ending Node",
      functions = { "^node::InitializeOncePerProcess", "^node::NodeMainInstance::NodeMainInstance$",
        "^node::NodeMainInstance::CreateMainEnvironment$", "^node::CreateEnvironment$", "^node::FreeEnvironment$",
        "^node::worker::WorkerThreadData::", "^node::NewContext$", "^v8::Context::FromSnapshot$", "^uv_spawn$",
        "^prepare%a*Execution$", "^compileForInternalLoader$" },
      advice = "Keep the workers for several jobs, since each one starts a JavaScript engine of its own." },
    { cause = "startup", what = "the loading of modules",
      functions = { "^Module%._load$", "^wrapModuleLoad$", "^compileSourceTextModule$" },
      advice = "Keep the workers for several jobs, since each one loads all its modules anew." },
    { cause = "startup", what = "the top level of the workers' module", step = worker_step,
      advice = "Keep the workers for several jobs, or prepare their data once and share it in a SharedArrayBuffer." },
    { cause = "overhead", what = "copying messages between workers",
      functions = { "^node::worker::MessagePort::PostMessage$", "^node::worker::MessagePort::ReceiveMessage$",
        "^node::worker::Message::", "^writeChannelMessage$", "^parseChannelMessages$" },
      advice = "Send fewer and smaller messages. Transfer an ArrayBuffer, or share a SharedArrayBuffer, "
        .. "so that nothing is copied." },
  },
  knobs = {
    -- In MiB. Each worker has a young generation of three such spaces.
    { name = "semi_space", sets = { NODE_OPTIONS = "--max-semi-space-size=%s" }, values = { 64, 256 },
      helps = { "gc" }, named = { "%-%-max.semi.space.size" },
      memory = function(size, program) return 3 * (size << 20) * math.min(program.team, program.cpus) end },
  },
}
