local history = require "tests.support.history"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- The program prints its own cost, so no verdict depends on timing.
local BY_COST = " -q --collect none --no-explain --metric 'cost=(%d+)' --minimize cost "

local STATE = "find . -printf '%p %s %T@ %C@\\n' | sort"

describe("benchlua ab", function()
  local box

  local function ab(arguments, before)
    return history.sh(
      box,
      (before or "") .. "benchlua ab --out $SANDBOX/out" .. BY_COST .. arguments
    )
  end

  local function costs()
    local found = {}
    for _, run in ipairs(box:runs()) do
      found[run.params.revision] = run.metrics.cost
    end
    return found
  end

  before_each(function()
    box = sandbox.new()
    history.make(box, "echo 100 > cost; printf 'app\\n*.dat\\n' > .gitignore; commit first")
  end)

  it("builds each side once, fails the gate, and touches nothing of the checkout", function()
    history.make(box, "mkdir sub; echo 1 > sub/a; commit second; git tag v2; echo 120 > cost")
    history.make(
      box,
      "echo 'touch $SANDBOX/hooked' | tee .git/hooks/post-checkout > .git/hooks/post-index-change"
    )
    local before = history.make(box, "chmod +x .git/hooks/post-*; touch .gitignore; " .. STATE)
    local build =
      "--build 'echo $PWD $(git describe --tags --always --dirty) >> $SANDBOX/built; cp ../cost app'"
    local result = exits(1, ab("HEAD~1.. --fail-above 3% " .. build .. " 'cat app'", "cd sub; "))
    assert.equal(before, history.make(box, STATE))
    assert.is_false(box:exists "hooked")
    has(result.out, "the working tree against HEAD~1")
    local one, other = box:read("built"):match "^(%S+/repo/sub) %S+\n(%S+/repo/sub) %S+\n$"
    assert.equal(#one, #other)
    has(box:read "built", "v2-dirty")
    local point = box:json("out/summary.json").change.points[1]
    assert.near(1.2, point.ratio, 1e-9)
    assert.same({ "worse", 2 }, { point.verdict, #point.ci })
    assert.equal("", box:sh("find out -name '*.tree'").out)
  end)

  it("takes staged, unstaged, untracked and deleted files as they stand", function()
    history.make(box, "echo 1 > a.n; echo 2 > b.n; echo 4 > gone.n; commit second")
    history.make(box, "echo 10 > a.n; git add a.n; echo 20 > b.n; echo 40 > 'é w.n'; rm gone.n")
    local hook = "export GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index; "
    local before = history.make(box, STATE)
    exits(0, ab([[.. -r 1 --build 'git reset -q' 'echo $(($(cat *.n | paste -sd+)))']], hook))
    assert.same({ old = 7, new = 70 }, costs())
    assert.equal(before, history.make(box, STATE))
  end)

  it("lends the inputs that git does not hold, and keeps what is written to them", function()
    history.make(box, "mkdir in; touch in/kept; commit second; echo 8 > in/c.dat")
    history.make(box, "echo 1 > a.dat; echo 2 > ../far; echo 4 > b.dat; echo 'cat in/c.dat' > c.sh")
    local command =
      [['echo $(($( (cat a.dat ../far b*.dat; sh c.sh) | paste -sd+))); tee a.dat < /dev/null']]
    exits(0, ab("HEAD..HEAD -r 1 --link in " .. command))
    assert.same({ old = 15, new = 15 }, costs())
    assert.equal("1\n", box:read "repo/a.dat")
  end)

  it("gives a server its inputs, and refuses one of the checkout", function()
    local serve = "printf '#!/bin/sh\\ncat cost a.dat > up; exec sleep 600' > serve; chmod +x serve"
    history.make(box, serve .. "; cp serve client; commit second; echo 120 > cost; echo 1 > a.dat")
    local function with(server)
      local script = [[require("benchlua").experiment {
        server = { command = %q, ready = "grep -qx 1 up && mv up read" },
        command = "test -x %s/client; head -n 1 read", metrics = { cost = "(%%d+)" },
        minimize = "cost", collectors = {}, warmup = 0 }]]
      box:write("x.lua", script:format(server, box:path "repo"))
      return history.sh(box, "rm -rf ../out; benchlua ab HEAD.. ../x.lua -q -r 1 --out ../out")
    end
    exits(0, with "./serve a.dat")
    assert.same({ old = 100, new = 120 }, costs())
    has(exits(2, with(box:path "repo/serve")).err, "the same for every revision")
  end)

  it("never runs a program that was built in the checkout", function()
    history.make(box, "printf '#!/bin/sh\\necho 1' > app; chmod +x app")
    has(exits(2, ab "HEAD.. ./app").out, "make the program with --build")
    has(exits(2, ab("HEAD.. $PWD/app", "rm -r ../out; ")).err, "the same for every revision")
  end)

  it(
    "checks out submodules at their commits, through filters, and tells of one that is not fetched",
    function()
      history.make(box, "echo 5 > n; commit one", "lib")
      local add = "git -c protocol.file.allow=always submodule -q add ../lib "
      history.make(
        box,
        add .. "lib;" .. add .. "spare; echo 'cost filter=twice' > .gitattributes; commit second"
      )
      history.make(
        box,
        "git submodule -q deinit spare; rm -r .git/modules/spare; git config filter.twice.smudge 'sed s/100/200/'"
      )
      history.make(box, "cd lib; echo 6 > n; commit two; echo 7 > n")
      local result = exits(0, ab "HEAD.. -r 1 'echo $(($(cat lib/n) + $(cat cost)))'")
      assert.same({ old = 205, new = 107 }, costs())
      has(result.err, "the submodule spare is not fetched")
      history.make(box, "git rm -qf lib; commit third; rm -r ../out")
      exits(0, ab "HEAD~1..HEAD~1 -r 1 'cat lib/n'")
      assert.same({ old = 5, new = 5 }, costs())
    end
  )

  it("works in a shallow clone's linked worktree, with results inside it", function()
    history.make(
      box,
      "commit second; git clone -q --depth 1 file://$PWD ../thin; git -C ../thin worktree add -q ../linked"
    )
    has(exits(2, ab("HEAD~1.. 'cat cost'", "cd ../linked; ")).err, "This clone is shallow")
    local count = "cd ../linked; benchlua ab HEAD.. -r 1" .. BY_COST .. "'ls | wc -l' --out "
    exits(0, history.sh(box, count .. "one && " .. count .. "two"))
    assert.same(
      { 1, 1 },
      tables.map(box:runs "linked/two", function(run) return run.metrics.cost end)
    )
  end)

  it("begins where two branches parted with three dots, and keeps their names text", function()
    history.make(
      box,
      "git branch side; echo 1 > cost; commit main; git checkout -q side; echo 200 > cost"
    )
    history.make(
      box,
      "commit '<b>'; git update-ref 'refs/heads/-x<i>`a`' main; git branch '<u>|$(a)'"
    )
    local result = exits(0, ab "'-x<i>`a`...<u>|$(a)' -r 1 --markdown 'cat cost'")
    assert.same({ old = 100, new = 200 }, costs())
    has(result.out, "&lt;u&gt;\\|\\$(a)")
    lacks(box:read "out/report.html", "<u>")
  end)

  it("refuses what it cannot do before anything runs", function()
    for arguments, cause in pairs {
      ["nope.. true"] = "there is no revision 'nope'",
      ["-- --output=x.. true"] = "there is no revision '--output=x'",
      ["main true"] = "not of the form OLD..NEW",
      ["main.. --slurm true"] = "inside an allocation",
      ["main.. -L revision 1,2 true"] = "the axis 'revision' is taken",
      ["main.. --link nope true"] = "--link: there is no 'nope'",
      ["main.. x.lua"] = "is for a command",
    } do
      has(exits(2, ab(arguments)).err, cause)
    end
    has(exits(2, ab("main.. true", "cd ..; ")).err, "in no checkout of git")
    assert.is_false(box:exists "out")
  end)

  it("resumes with the revisions and the working tree that it began with", function()
    box:write(
      "x.lua",
      [[require("benchlua").experiment { metrics = { cost = "(%d+)" }, minimize = "cost",
      command = "cat cost; [ -e $SANDBOX/began ] || { touch $SANDBOX/began; sleep 1000; }",
      collectors = {}, runs = 9 }]]
    )
    history.make(box, "echo 150 > cost")
    local job = box:start "cd repo; exec benchlua ab main.. ../x.lua --out ../out"
    box:await "began"
    job:signal "INT"
    exits(130, job:wait())
    history.make(box, "echo 999 > cost; commit moved")
    exits(0, box:sh "benchlua resume out --runs 2")
    assert.same({ old = 100, new = 150 }, costs())
    has(
      exits(2, box:sh "benchlua resume out --runs 3").err,
      "cost has changed since the stored runs"
    )
  end)

  it("compares the output of the two revisions, at each count", function()
    history.make(box, "echo 90 > cost")
    local result = exits(1, ab "HEAD.. -r 1 --same-output -L threads 1,2 'cat cost # {threads}'")
    has(result.out, "the working tree fails (check failed")
  end)

  it("bisects a history with a merge and a commit that does not build", function()
    local first = history.make(
      box,
      [[git checkout -qb side; commit a; echo 130 > cost; commit "$(printf 'b\033[2J')"
      git rev-parse HEAD; git checkout -q main; touch broken; commit c; rm broken; commit d
      git merge -q --no-edit side; commit e]]
    )
    local command = "benchlua bisect HEAD~4..main --out ../out --fail-above 5 --build '! ls broken'"
    local result = exits(1, history.sh(box, command .. BY_COST .. "'cat cost'"))
    assert.equal(first, box:json("out/summary.json").change.commit)
    has(result.out, ('The first slower commit is %s "b\\x1b[2J".'):format(first:sub(1, 12)))
    has(exits(2, history.sh(box, "benchlua bisect main..side true")).err, "is no ancestor of")
    lacks(result.out, "no commit to look for")
  end)

  it("says that there is nothing to bisect if the newer end is faster", function()
    history.make(box, "commit a; echo 70 > cost; commit b")
    local result = exits(
      0,
      history.sh(box, "benchlua bisect HEAD~2..main --out ../out" .. BY_COST .. "'cat cost'")
    )
    has(result.out, "So there is no commit to look for.")
  end)
end)
