-- Pieces of commands that several cases use.

local inputs = {}

inputs.MPIRUN = "mpirun.openmpi --allow-run-as-root "

-- Naming the transport also spares the third of a second in which Open MPI looks for networks.
inputs.MPIRUN_SHARED_MEMORY = inputs.MPIRUN .. "--mca pml ob1 --mca btl self,vader "
inputs.MPIRUN_TCP = inputs.MPIRUN .. "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo "

-- Debian's own, which has Debian's modules. Another may come first on the PATH.
inputs.PYTHON = "/usr/bin/python3"

-- A command that writes a file of random lines, of about 15 bytes each.
function inputs.words(file, lines)
  local line = [[printf "%x %o %d\n", rand() * 1048576, rand() * 4096, i % 977]]
  return ("awk 'BEGIN { srand(1); for (i = 0; i < %d; i++) %s }' > %s"):format(lines, line, file)
end

-- A C file of small functions, which takes the compiler a time in proportion to their number.
function inputs.c_source(prefix, functions)
  local lines = {}
  for index = 1, functions do
    lines[index] = ("int %s%d(int *v, int n) { int s = 0; while (n--) s += v[n] %% %d ? v[n] : s / 3; return s; }\n"):format(
      prefix,
      index,
      index + 2
    )
  end
  return table.concat(lines)
end

return inputs
