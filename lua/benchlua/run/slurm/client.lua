-- Slurm's commands, for one named job array. The name finds the jobs again after a lost login.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local variables = require "benchlua.base.variables"

local client = {}

---Seconds for one command: a busy controller can take a minute to answer.
local PATIENCE = 120

---@return string? output
---@return string? problem
local function capture(command)
  local outcome, output, errors = process.capture { command = command, timeout = PATIENCE }
  if outcome.status == "ok" then return output end
  local said = text.trim(errors)
  return nil, said ~= "" and said or ("%s: %s"):format(command[1], outcome.error)
end

---Wraps a command to unset the variables that match `patterns`, which Slurm would read as options.
---@param command string[]
---@param patterns string[]
---@return string[]
function client.without_variables(command, patterns)
  local words = { "env" }
  for _, name in ipairs(tables.keys(variables.all())) do
    if text.matches(patterns, name) then tables.append(words, { "-u", name }) end
  end
  return words[2] and tables.append(words, command) or command
end

---A user's defaults for squeue and scancel are filters, which could hide benchlua's jobs.
local function unfiltered(command)
  return capture(client.without_variables(command, { "^SQUEUE_", "^SCANCEL_" }))
end

---@class benchlua.SlurmOptions
---@field partition string?
---@field nodes integer?
---@field time string? in Slurm's spelling
---@field exclusive boolean? true by default
---@field args string[]?
---@field cpus integer? to ask for on each node
---@field has_ranks boolean? the CPUs are requested as tasks, because launchers count slots by tasks

---The value of an option among the user's arguments for sbatch, where the last one wins.
local function argument(options, long, short)
  local args, value = options.args or {}, nil
  for index, word in ipairs(args) do
    value = (word == "--" .. long or word == short) and args[index + 1]
      or word:match("^%-%-" .. long:gsub("%-", "%%-") .. "=(.*)")
      or short and word:match("^%" .. short .. "(.+)")
      or value
  end
  return value
end

---The option that points another command at the clusters to which sbatch submits.
local function clusters(options)
  local names = argument(options, "clusters", "-M")
    or argument(options, "cluster")
    or os.getenv "SBATCH_CLUSTERS"
  return names and "--clusters=" .. names
end

---The CPUs to request on each node. A job that shares its node gets only one unless it asks, and it
---cannot ask for more than the largest node has.
---@param options benchlua.SlurmOptions
---@param workers number the most that a point has
---@return integer? # nil if the job has whole nodes, or the user has asked for CPUs or tasks
function client.cpus_for(options, workers)
  local is_asked = argument(options, "cpus-per-task", "-c")
    or argument(options, "ntasks", "-n")
    or argument(options, "ntasks-per-node")
  if options.exclusive ~= false or is_asked or workers <= 1 then return nil end
  local command, most = { "sinfo", "--noheader", "--exact", "--format=%c %P" }, 1
  command[#command + 1] = clusters(options)
  local named = argument(options, "partition", "-p") or options.partition
  local is_named = tables.set(text.split(named or "", ","))
  local listing = fault.check(capture(client.without_variables(command, { "^SINFO_" })))
  for cpus, partition, star in listing:gmatch "(%d+) ([^%s*]+)(%*?)" do
    if is_named[partition] or not named and star == "*" then
      most = math.max(most, tonumber(cpus))
    end
  end
  local nodes = tonumber((argument(options, "nodes", "-N") or ""):match "^%d+") or options.nodes
  return math.min(most, math.ceil(workers / (nodes or 1)))
end

local function sbatch(options, ours)
  local command = { "sbatch", options.exclusive ~= false and "--exclusive" or nil }
  local unit = options.has_ranks and "--ntasks-per-node=" or "--cpus-per-task="
  command[#command + 1] = options.cpus and unit .. options.cpus
  for _, name in ipairs { "partition", "nodes", "time" } do
    command[#command + 1] = options[name] and ("--%s=%s"):format(name, options[name])
  end
  return tables.chain(command, options.args or {}, ours) -- the last one wins
end

---Raises with sbatch's message if it would refuse.
---@param options benchlua.SlurmOptions
---@param rounds integer
function client.try(options, rounds)
  fault.check(capture(sbatch(options, { "--test-only", "--array=1-" .. rounds, "--wrap=true" })))
end

---@param options benchlua.SlurmOptions
---@param name string
---@param rounds integer[] sorted
---@param root string the results folder
---@return string job
function client.submit(options, name, rounds, root)
  local task =
    text.command { "exec", fault.check(core.realpath "/proc/self/exe"), "slurm-task", root }
  local said = fault.check(capture(sbatch(options, {
    "--parsable",
    "--job-name=" .. name,
    "--array=" .. cpulist.format(rounds),
    "--open-mode=append",
    "--output=" .. root:gsub("%%", "%%%%") .. "/tasks/%a.log",
    "--wrap=" .. task,
  })))
  return said:match "%d+"
end

---@param options benchlua.SlurmOptions
---@param name string
---@return table<integer, string>? # the state of each round that is still queued or running
---@return string? problem
function client.active(options, name)
  local command =
    { "squeue", "--noheader", "--array", "--all", "--name=" .. name, "--format=%K %T" }
  local said, problem =
    unfiltered(tables.append(command, { "--user=" .. core.uid, clusters(options) }))
  if not said then return nil, problem end
  local states = {}
  for round, state in ("\n" .. said):gmatch "\n(%d+) (%S+)" do
    states[tonumber(round)] = state
  end
  return states
end

---@param job string
---@return string? # as squeue prints it
---@return string? problem
function client.time_left(job)
  return unfiltered { "squeue", "--noheader", "--jobs=" .. job, "--format=%L" }
end

---@param options benchlua.SlurmOptions
---@param name string
---@return string? problem
function client.cancel(options, name)
  local command = { "scancel", "--name=" .. name, "--user=" .. core.uid, clusters(options) }
  return select(2, unfiltered(command))
end

return client
