-- The launchers and transports of MPI. A thread that is only in these waits for no rank.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local COUNT = "OMP_NUM_THREADS=%d+"

local THREADED = { "^libg?i?omp5?[.-]", "openblas", "^libmkl", "^libtbb" }

---Unless it is told a number, a runtime starts one thread for each CPU that its rank may use.
local function changes_count(program)
  local function any(patterns, list)
    return tables.find(list, function(each) return text.matches(patterns, each) end)
  end
  local follows_cpus = any(THREADED, program.libraries) and not any({ COUNT }, program.options)
  return follows_cpus
      and not program.is_crowded
      and "its ranks would start another number of threads, which can round a sum differently"
    or nil
end

local function bindings(program)
  local is_flat = program.processes > 1 and program.team <= program.processes
  if is_flat and not program.is_pinned then return { "core" } end
  return { program.is_pinned and "none" or nil }
end

---It may help "work" too: a rank that is bound to one CPU starts one thread, and shows no loss.
local function binding(variable, libraries)
  return {
    name = "mpirun_binding",
    libraries = libraries,
    sets = { [variable] = "%s" },
    values = bindings,
    helps = { "pinning", "work" },
    risk = changes_count,
    named = { "%-%-?bind%-to%f[ =]", "%-%-?map%-by%f[ =]", "%-%-?rankfile", "%-%-?cpu%-set" },
    reads = { COUNT },
  }
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "MPI's helpers",
  libraries = { "^libopen%-pal", "^libopen%-rte", "^libprrte", "^libpmix", "^mca_", "^libuc[mpst]%.",
    "^libfabric", "^libhwloc", "^orte", "^prte", "^hydra_", "^mpiexec" },
  chores = {
    { cause = "startup", what = "MPI's launcher", threads = { "^mpirun", "^mpiexec", "^orte[dr]", "^prte", "^hydra_" } },
  },
  knobs = {
    binding("OMPI_MCA_hwloc_base_binding_policy", { "^libopen%-rte", "^orterun$" }),
    binding("PRTE_MCA_hwloc_default_binding_policy", { "^libprrte", "^prte$" }),
    binding("HYDRA_BINDING", { "^hydra_pmi_proxy$", "^mpiexec%.hydra$" }),
  },
}
