-- Repositories with a planted regression, on real programs whose runs take 0.4 s.

local core = require "benchlua.core"
local history = require "tests.support.history"
local sandbox = require "tests.support.sandbox"
local text = require "benchlua.base.text"

local regressions = {}

local SECONDS, REGRESSION = 0.4, 0.06

-- With their shares of a run. They alternate far more quickly than they are sampled.
local FUNCTIONS = { { "hash", 0.25 }, { "parse", 0.15 }, { "emit", 0.1 }, { "solve", 0.5 } }
local ROUNDS = 2000

regressions.c = {
  file = "app.c",
  build = "cc -O2 -g -o app app.c",
  command = "./app",
  steps = 2e8,
  comment = "/* A line that moves the others. */\n",
  head = "static volatile unsigned long sink;\n",
  define = [[
static void %s(void) {
  unsigned long x = sink;
  for (long i = 0; i < %d; i++) x = (x ^ x >> 7) * %d;
  sink = x + 1;
}
]],
  call = "    %s();\n",
  main = "int main(void) {\n  for (int round = 0; round < %d; round++) {\n%s  }\n}\n",
}

regressions.python = {
  file = "app.py",
  build = "true",
  command = "python3 -S app.py",
  steps = 8e6,
  comment = "# A line that moves the others.\n",
  head = "",
  define = "def %s():\n    x = 1\n    for _ in (None,) * %d:\n        x = (x * %d) & 15\n\n",
  call = "    %s()\n",
  main = "for _ in range(%d):\n%s",
}

local function source(program, comments, grown)
  local parts, calls = { program.comment:rep(comments), program.head }, {}
  for index, each in ipairs(FUNCTIONS) do
    local share = each[2] + (each[1] == grown and REGRESSION or 0)
    local steps = share * program.steps // ROUNDS
    parts[#parts + 1] = program.define:format(each[1], steps, 2 * index + 9)
    calls[index] = program.call:format(each[1])
  end
  return table.concat(parts) .. program.main:format(ROUNDS, table.concat(calls))
end

-- Sizes the program for this machine.
function regressions.calibrate(program)
  local box, quickest = sandbox.new(), math.huge
  box:write(program.file, source(program, 0))
  sandbox.exits(0, box:sh(program.build))
  for _ = 1, 5 do
    local began = core.now()
    sandbox.exits(0, box:sh(program.command))
    quickest = math.min(quickest, core.now() - began)
  end
  program.steps = program.steps * SECONDS / quickest
end

-- Each function in turn. Only every fourth is the hottest.
function regressions.function_of(try) return FUNCTIONS[(try - 1) % #FUNCTIONS + 1][1] end

-- Makes `repo`, with `count` commits after its first. Each adds a comment, and from the one with
-- the number `first` on, `grown` does more work. Returns that commit's hash.
function regressions.plant(box, program, count, first, grown)
  local planted
  for index = 0, count do
    box:write("repo/" .. program.file, source(program, index, index >= first and grown))
    local hash = history.make(box, ("git init -q; commit step%d; git rev-parse HEAD"):format(index))
    planted = index == first and hash or planted
  end
  return planted
end

local REPLAY = [[
git fetch -q %s HEAD; count=0
for each in $(git rev-list --first-parent --reverse --max-count=33 FETCH_HEAD); do
  git read-tree --reset -u $each
  [ $count -lt 21 ] || sed -i 's/value:byte(index)/value:sub(index, index):byte()/' lua/benchlua/base/text.lua
  commit "$(git log -1 --format=%%s $each)"; count=$((count + 1))
done
git rev-parse HEAD~11]]

regressions.project = { build = "make -s", command = "build/benchlua ../hash.lua" }

-- Makes `repo` of this project's last 33 commits. From the one whose hash it returns on, a hash
-- function copies each byte first.
function regressions.plant_in_project(box)
  box:write("hash.lua", 'require("benchlua.base.text").hash(("x"):rep(8e6))')
  return history.make(box, REPLAY:format(text.shell_word(sandbox.root)))
end

return regressions
