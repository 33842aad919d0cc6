local commands = require "benchlua.cli.commands"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("the command line", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("has help within 80 columns for every command, and a version that the rock shares", function()
    local help = exits(0, box:sh "benchlua --help").out
    has(help, "Examples:")
    for _, name in ipairs(commands.NAMES) do
      has(help, "   " .. name .. " ")
      help = help .. exits(0, box:sh(("benchlua %s --help"):format(name))).out
    end
    for line in help:gmatch "[^\n]+" do
      assert.is_true(utf8.len(line) <= 80, line)
    end
    has(exits(2, box:sh "benchlua").err, "Usage:")
    local version = exits(0, box:sh "benchlua --version").out:match "^benchlua (%S+)\n$"
    has(files.read(("%s/benchlua-%s-1.rockspec"):format(sandbox.root, version)), version)
  end)

  it("writes templates that run as written, and overwrites nothing", function()
    box:write("lib/open.lua.new", "a draft of the user's")
    exits(
      0,
      box:sh [[benchlua new experiment 'a "b"' && benchlua 'a "b".lua' threads=2 --runs 1 --out out]]
    )
    assert.equal('a "b"', box:json("out/experiment.json").name)
    has(
      exits(0, box:sh "benchlua new collector lib/open.lua").out,
      "--collect system,threads,lib/open.lua"
    )
    local tried =
      exits(0, box:sh "benchlua run -r 1 --collect lib/open.lua -L n 7 'true {n}' --out other")
    assert.is_true(box:runs("other")[1].metrics["open.peak"] > 0)
    assert.matches("By your collectors, open%.peak is %S+ with n 7%.", tried.out)
    has(exits(2, box:sh "benchlua new experiment lib/open").err, "exists already")
    assert.equal("a draft of the user's", box:read "lib/open.lua.new")
  end)

  it("makes a manual page with every flag", function()
    local page = exits(
      0,
      box:sh "benchlua --print-manual > page.1 && LC_ALL=C MANWIDTH=200 man --warnings -l page.1"
    )
    assert.equal("", page.err)
    for _, part in ipairs {
      "--parameter-scan VAR MIN MAX",
      "--fail-above",
      "--hold",
      "benchlua watch [OPTIONS] PID...",
      "--slurm",
      "EXIT STATUS",
    } do
      has(page.out, part)
    end
  end)

  it("completes commands, scripts and flags in bash", function()
    box:write("result.lua", "")
    box:write(
      "try.bash",
      [[source <(benchlua --print-completion)
      try() { COMP_WORDS=(benchlua "$@"); COMP_CWORD=$#; COMPREPLY=(); _benchlua; echo "${COMPREPLY[*]}"; }
      try res; try burn --h; try x.lua --dr; try new c; try wa; try watch --f
      try run --place free,s]]
    )
    assert.equal(
      "resume result.lua\n--help --hold\n--dry-run\ncollector\nwatch\n--for\nfree,spread free,smt\n",
      exits(0, box:sh "bash try.bash").out
    )
  end)
end)
