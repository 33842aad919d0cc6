-- Slurm's commands, for one named job array. The name finds the jobs again after a lost login.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local process = require "benchlua.command.process"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local client = {}

local PATIENCE = 120

---@return string? output
---@return string? problem
local function capture(command, cwd)
  local out <close> = fault.check(io.tmpfile())
  local err <close> = fault.check(io.tmpfile())
  local child <close> =
    process.start { command = command, cwd = cwd, stdout = out, stderr = err, timeout = PATIENCE }
  local outcome = child:wait() --[[@as benchlua.Outcome]]
  if outcome.status == "ok" then return core.reread(out) end
  local said = (core.reread(err) or ""):match "^%s*(.-)%s*$"
  return nil, said ~= "" and said or ("%s: %s"):format(command[1], outcome.error)
end

---@class benchlua.SlurmOptions
---@field partition string?
---@field nodes integer?
---@field time string? in Slurm's spelling
---@field exclusive boolean? true
---@field args string[]?

local function sbatch(options, ours)
  local command = { "sbatch", options.exclusive ~= false and "--exclusive" or nil }
  for _, name in ipairs { "partition", "nodes", "time" } do
    command[#command + 1] = options[name] and ("--%s=%s"):format(name, options[name])
  end
  return tables.append(tables.append(command, options.args or {}), ours) -- the last one wins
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

---@param name string
---@return table<integer, string>? # the state of each round that is still queued or running
---@return string? problem
function client.active(name)
  local command =
    { "squeue", "--noheader", "--array", "--all", "--name=" .. name, "--format=%K %T" }
  local said, problem = capture(tables.append(command, { "--user=" .. core.uid }))
  if not said then return nil, problem end
  local states = {}
  for round, state in said:gmatch "(%d+) (%S+)" do
    states[tonumber(round)] = state
  end
  return states
end

---@param job string
---@return string? # as squeue prints it
---@return string? problem
function client.time_left(job)
  return capture { "squeue", "--noheader", "--jobs=" .. job, "--format=%L" }
end

---@param name string
---@return string? problem
function client.cancel(name)
  return select(2, capture { "scancel", "--name=" .. name, "--user=" .. core.uid })
end

return client
