-- `benchlua watch PID…`: measures processes that are already running.

local attached = require "benchlua.run.workload.attached"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local format = require "benchlua.base.format"
local nodes = require "benchlua.run.slurm.nodes"
local screen = require "benchlua.base.screen"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"
local watch = require "benchlua.app.watch"
local words = require "benchlua.report.words"

local command = {
  summary = "Say what holds back a program that is already running.",
  about = "It neither stops nor signals the program, unless you give --ptrace. For an MPI job, "
    .. "give the pid of mpirun. `benchlua doctor` says whether stacks can be sampled here.",
  ends_at_ctrl_c = true,
  examples = { "benchlua watch 4242", "benchlua watch $(pgrep -x solver) --for 30s --out slow" },
}

---@param parser table
function command.define(parser)
  parser:argument("pids", "Processes to watch, with their descendants."):argname("PID"):args "+"
  parser
    :option("--for", "Stop after this time. Default: at Ctrl-C, or when they end.")
    :argname "TIME"
  parser:flag("--explain", "Sample stacks, to name the cause and the code. This is the default.")
  parser
    :flag("--no-explain", "Sample no stacks, and read only /proc.")
    :target("explain")
    :action "store_false"
  parser:flag("--ptrace", "Where perf events are denied, stop running threads for their stacks.")
  parser:option("--out", "The results folder: new or empty."):argname "DIR"
  parser:flag("-q --quiet", "Show no progress.")
end

---One word may hold several ids, as from `pgrep -d,` or a quoted `pidof`.
local function processes_of(given)
  local processes, seen = {}, {}
  for word in table.concat(given, " "):gmatch "[^%s,]+" do
    local pid = word:find "^%d+$" and math.tointeger(tonumber(word))
      or fault.raise("%s is not a process id: `pgrep NAME` finds one", fault.show(word))
    processes[#processes + 1], seen[pid] = not seen[pid] and attached.process(pid) or nil, true
  end
  return processes[1] and processes or fault.raise "no process id was given"
end

---@param options table
---@return integer status
function command.run(options)
  screen.quiet = options.quiet
  local order = {
    seconds = options["for"] and fault.within("--for", values.interval, options["for"]),
    processes = processes_of(options.pids),
    stacks = options.explain ~= false,
    ptrace = options.ptrace,
    out = options.out and files.absolute(fault.within("--out", values.text, options.out)),
    words = options.words,
    host = nodes.own_name(),
  }
  if order.out then folder.check_unused(options.out) end
  screen.progress(
    ("Watching %s %s. Ctrl-C gives the verdict so far."):format(
      text.line(words.processes(order.processes)),
      order.seconds and "for " .. format.time(order.seconds) or "to the end"
    )
  )
  return watch.run(order) and 0 or 1
end

return command
