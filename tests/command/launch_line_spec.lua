local launch_line = require "benchlua.command.launch_line"
local placement = require "benchlua.model.placement"
local sandbox = require "tests.support.sandbox"

local function find(command) return launch_line.find(command, placement.is_mpirun) end

describe("a launcher in a command", function()
  for typed, expected in pairs {
    ["mpirun -np 4 ./a -np 9"] = "mpirun -np 4 HERE ./a -np 9",
    ["cd 'a b' && A=1 nice /opt/mpiexec.hydra -n 4 a 2>&1 | cat"] = "cd 'a b' && A=1 nice /opt/mpiexec.hydra -n 4 HERE a 2>&1 | cat",
    ["mpirun --mca a 'b; c' --np=4 -q 'my prog'"] = "mpirun --mca a 'b; c' --np=4 -q HERE 'my prog'",
    ["mpirun -n4 \\\n  a # mpirun -n 2 b"] = "mpirun -n4 \\\n  HERE a # mpirun -n 2 b",
  } do
    it("takes flags just before the program: " .. typed:gsub("\n", " "), function()
      local line = find(typed)
      assert.equal("4", line.ranks)
      assert.equal(expected, launch_line.insert(typed, line, { "HERE" }))
    end)
  end

  it("takes them in a list too", function()
    local command = { "env", "A=1", "mpirun", "-n", "2", "a", "b" }
    local inserted = launch_line.insert(command, find(command), { "x", "y z" })
    assert.same({ "env", "A=1", "mpirun", "-n", "2", "x", "y z", "a", "b" }, inserted)
  end)

  it("is not an argument or a script of that name", function()
    for _, command in ipairs { "echo mpirun -n 2 a", "echo 'a; mpirun -n 2 b'", "./mpirun.sh -n 2 a" } do
      assert.is_nil(find(command))
    end
  end)

  for typed, message in pairs {
    ["mpirun -np 2 --bind-to core a"] = "take --bind-to out",
    ["mpirun -np 2 --host a,b a"] = "--host names others",
    ["mpirun -np 2 --novel 3 a"] = "--novel is a flag that benchlua does not know",
    ["mpirun a"] = "needs the number of ranks",
    ["mpirun -np 2"] = "given no program",
    ["mpirun -np 1 a : -np 1 b"] = "several programs",
    ["mpirun -np 1 a; mpirun -np 1 b"] = "several launchers",
  } do
    it(
      "is refused in " .. typed,
      function() sandbox.has(select(2, pcall(find, typed)), message) end
    )
  end
end)
