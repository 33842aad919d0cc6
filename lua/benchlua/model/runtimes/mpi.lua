-- Open MPI, MPICH and their relatives.

local CALLS = { "^P?MPI_%u", "^p?mpi_[%l%d_]+_$" }

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "MPI",
  libraries = { "^libmpi[._]", "^libmpich", "^libmpifort", "^libmpicxx" },
  functions = CALLS,
  waits = {
    { kind = "startup",
      functions = { "^P?MPI_Init", "^P?MPI_Finalize$", "^p?mpi_init", "^p?mpi_finalize_",
        "^ompi_mpi_init$", "^ompi_mpi_finalize$" } },
    { kind = "mpi", functions = CALLS },
  },
  otherwise = { kind = "mpi", what = "MPI" },
  renames = { ["^PMPI_"] = "MPI_" },
  opaque = true,
}
