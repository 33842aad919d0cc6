local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("a program that is rebuilt", function()
  local box
  before_each(function()
    box = sandbox.new()
    box:write("bin/prog", "#!/bin/sh\ntrue old\n")
    box:write("wrapper.sh", '"$(dirname "$0")/bin/prog"\n')
    box:sh "chmod +x bin/prog"
  end)

  local REBUILD = "sed -i s/old/new/ bin/prog; "

  local function sh(line) return box:sh("PATH=$PWD/bin:$PATH; export WHERE=$PWD/bin; " .. line) end

  for _, command in ipairs {
    "bin/prog",
    "prog",
    "cd bin && ./prog > /dev/null",
    'nice -n 1 sh -c "true; \\$WHERE/prog"',
    "sh wrapper.sh",
  } do
    it("keeps `resume` from adding to the runs of " .. command, function()
      exits(0, sh(("benchlua run -r 1 --out out '%s'; cp -r out before"):format(command)))
      local result = exits(2, sh(REBUILD .. "benchlua resume out --runs 2"))
      has(result.err, "bin/prog has changed since the stored runs")
      has(result.err, "--allow-rebuilt")
      exits(0, box:sh "diff -r before out")
    end)
  end

  it("is refused after an interrupt, and on request mixed in with a warning that stays", function()
    local job =
      box:start "exec benchlua run -r 2 --out out 'bin/prog; [ -e began ] || { touch began; sleep 60; }'"
    box:await "began"
    job:signal "INT"
    job:wait()
    exits(2, sh(REBUILD .. "benchlua resume out"))
    exits(0, sh "benchlua resume out --allow-rebuilt")
    has(exits(0, sh "benchlua resume out --runs 3 && benchlua report out").err, "two builds")
  end)

  it("is the same if it was only touched, or built again alike", function()
    exits(0, sh "benchlua run -r 1 --out out bin/prog; cp bin/prog copy; mv copy bin/prog")
    lacks(exits(0, sh "benchlua resume out --runs 2").err, "changed")
  end)

  for _, hook in ipairs { "-s", "-p" } do
    it("is refused when the hook of " .. hook .. " builds it from a changed source", function()
      local line =
        "cp bin/prog source; benchlua run -r 1 %s 'cmp -s source bin/prog || cp source bin/prog' --out out bin/prog"
      exits(0, sh(line:format(hook)))
      exits(2, sh "echo '# new' >> source; benchlua resume out --runs 2")
      assert.equal(1, #box:runs())
    end)
  end

  it("is no concern if the experiment itself keeps making it", function()
    for index, line in ipairs {
      "-p 'echo \\#$$ >> bin/prog' bin/prog",
      "'echo \\#$$ | tee -a bin/prog'",
    } do
      local result = sh(
        ("benchlua run -r 4 --out %d %s && benchlua resume %d --runs 5"):format(index, line, index)
      )
      lacks(exits(0, result).err, "changed")
    end
  end)

  it("gives a warning in the middle of an experiment, and for `explain`", function()
    local line = "benchlua run -r 4 --out out 'bin/prog; [ $BENCHLUA_ITERATION != 1 ] || %s'"
    has(exits(0, sh(line:format(REBUILD))).err, "two builds")
    has(sh("benchlua explain out").err, "two builds")
  end)

  it("may be a library, a server, or another one on the PATH #asan", function()
    box:write("lib.c", "int f(void) { return N; }\n")
    box:write("main.c", "int f(void); int main(void) { return f() < 0; }\n")
    local build = "cc -shared -fPIC -DN=%d -o libf.so lib.c; "
    exits(
      0,
      sh(
        build:format(1)
          .. "cc -o main main.c -L. -lf; benchlua run -r 1 --out a 'LD_LIBRARY_PATH=. ./main'"
      )
    )
    has(exits(2, sh(build:format(2) .. "benchlua resume a --runs 2")).err, "libf.so has changed")

    exits(
      0,
      sh "benchlua run -r 1 --out b prog; mkdir other; cp wrapper.sh other/prog; chmod +x other/prog"
    )
    has(
      exits(2, sh "PATH=$PWD/other:$PATH benchlua resume b --runs 2").err,
      "other/prog has changed"
    )

    exits(
      0,
      box:script [[bench.experiment { command = "true", runs = 1,
      server = { command = "bin/prog; touch up; sleep 60", ready = "test -e up" } }]]
    )
    has(exits(2, sh(REBUILD .. "benchlua resume out --runs 2")).err, "bin/prog has changed")
  end)
end)
