local title_of = require "benchlua.cli.run.title"

describe("a one-liner's experiment", function()
  it("is named after the user's program, and not after what starts it", function()
    for command, name in pairs {
      ["mpirun -np {np} ./solver mesh.in"] = "solver",
      ["mpiexec.hydra -n 4 -genv A b solver"] = "solver",
      ["mpirun --oversubscribe --map-by node --mca btl self -x A -np 2 lmp -in in.melt"] = "lmp",
      ["srun -p test --exclusive -n4 --cpu-bind=cores /opt/bin/gmx mdrun"] = "gmx",
      ["taskset -c 0-3 numactl --cpunodebind 0 -l ./app"] = "app",
      ["taskset 0x3 env -u HOME A=1 timeout -s KILL 5 app"] = "app",
      ["cd src && mpirun -n 2 python3.12 -u -X dev tools/fit.py data.csv"] = "fit.py",
      ["python3 -m pytest -x"] = "pytest",
      ["python3 -c 'print(1)'"] = "python3",
      ["java -Xmx2g -jar build/app.jar"] = "app.jar",
      ["java -cp lib:. com.example.Main 8"] = "com.example.Main",
      ["node --max-old-space-size=64 index.js"] = "index.js",
      ["Rscript {script}"] = "Rscript",
      ["sh -c 'mpirun -np 2 ./solver'"] = "solver",
      ["mpirun --version"] = "mpirun",
    } do
      assert.equal(name, title_of(command), command)
    end
  end)
end)
