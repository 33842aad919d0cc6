-- The flags of Hydra, which is the launcher of MPICH and of Intel MPI. Each pins in its own way.

local fault = require "benchlua.base.fault"
local rank_words = require "benchlua.host.command.rank_words"
local tables = require "benchlua.base.tables"

local hydra = { LOCAL_RANK = "MPI_LOCALRANKID" }

---On a simulated large machine, Intel MPI 2021.13 garbled the CPUs of a mask beyond these.
local MASK_BITS = 64

local function export(name, value) return { "-genv", name, value } end

local function flags(job, binding, here)
  -- Hydra would start the ranks through the scheduler, where the collectors cannot see them.
  local words = job.is_managed and job.site and tables.append({ "-launcher", "fork" }, here) or {}
  tables.append(words, not job.is_bound and binding(job) or {})
  return tables.append(words, rank_words.variables(job.env, export)), job.layout
end

local function mpich_binding(job)
  if job.placement == "free" then return { "-bind-to", "none" } end
  if job.layout then
    local sets = tables.map(job.layout, function(cpus) return table.concat(cpus, "+") end)
    return { "-bind-to", "user:" .. table.concat(sets, ",") }
  end
  local unit = job.placement == "smt" and "hwthread" or "core"
  local words = { "-bind-to", ("%s:%d"):format(unit, job.threads) }
  return tables.append(words, job.placement == "spread" and { "-map-by", "socket" } or {})
end

---Version 2021.17 rejects a mask without its 0x.
local function mask(cpus)
  local bits = 0
  for _, cpu in ipairs(cpus) do
    bits = bits | 1 << cpu
  end
  return ("0x%x"):format(bits)
end

local function exceeds_masks(layout)
  return tables.find(layout or {}, function(cpus) return cpus[#cpus] >= MASK_BITS end) ~= nil
end

---Each rank has a domain, within which its threads run.
local function intel_domains(job)
  if job.layout then
    return { I_MPI_PIN_DOMAIN = "[" .. table.concat(tables.map(job.layout, mask), ",") .. "]" }
  elseif job.placement ~= "spread" then
    return {
      I_MPI_PIN_CELL = job.placement == "smt" and "unit" or "core",
      I_MPI_PIN_DOMAIN = job.threads .. ":compact",
      I_MPI_PIN_ORDER = "compact",
    }
  end
  -- Version 2021.17 ignores the order of domains that are given by their size.
  if job.threads > 1 and job.is_managed then
    fault.raise(
      "Intel MPI cannot spread ranks of several threads over nodes whose CPUs are not known: "
        .. "make the scheduler's own launcher that of bench.mpirun, or leave spread out"
    )
  end
  return { I_MPI_PIN_DOMAIN = "core", I_MPI_PIN_ORDER = "scatter" }
end

local function intel_binding(job)
  if job.placement == "free" or exceeds_masks(job.layout) then return export("I_MPI_PIN", "off") end
  return tables.append(export("I_MPI_PIN", "on"), rank_words.variables(intel_domains(job), export))
end

---@param job benchlua.Job
---@return string[], benchlua.Layout?
function hydra.mpich(job) return flags(job, mpich_binding, {}) end

---@param job benchlua.Job
---@return string[], benchlua.Layout?
function hydra.intel(job)
  -- It forks only on a node whose name is the host's, and a scheduler may name it otherwise.
  local words = flags(job, intel_binding, { "-hosts", "localhost" })
  if exceeds_masks(job.layout) then
    tables.append(words, rank_words.self_pinning(job.layout, hydra.LOCAL_RANK))
  end
  return words, job.layout
end

return hydra
