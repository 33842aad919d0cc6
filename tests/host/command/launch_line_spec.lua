local launch_line = require "benchlua.host.command.launch_line"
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

  it("takes them after a value that the shell computes", function()
    for _, value in ipairs {
      "$(nproc --all)",
      "$((1 + 1))",
      "`expr 1 + 1`",
      '"$(wc -l < a)"',
      "${N}",
    } do
      local command = ("mpirun -np %s $HOME/a"):format(value)
      local line = launch_line.find(command, placement.is_mpirun, true)
      assert.equal(
        ("mpirun -np %s HERE $HOME/a"):format(value),
        launch_line.insert(command, line, { "HERE" })
      )
    end
  end)

  it("takes none where only the shell knows which word is the program", function()
    for _, rest in ipairs {
      "$FLAGS a",
      '"$@"',
      "-x A=$(cat b) a",
      "-x A=`cat b` a",
      "-x ${A:-b c} a",
    } do
      assert.error_matches(
        function() launch_line.find("mpirun " .. rest, placement.is_mpirun, true) end,
        "cannot tell where the program begins"
      )
    end
    assert.is_nil(find "cat > job <<END\nmpirun -n 2 a\nEND")
  end)

  it("keeps the user's flag, and drops benchlua's with its value", function()
    local flags = launch_line.flags { "-bind-to", "core", "-c4", "-x", "A=1", "--oversubscribe" }
    local own = { "--oversubscribe", "--bind-to", "none", "--cpus-per-task=1", "-x", "B=2" }
    table.move({ "taskset", "-c", "1" }, 1, 3, #own + 1, own)
    assert.same({ "-x", "B=2", "taskset", "-c", "1" }, launch_line.without(own, flags))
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
