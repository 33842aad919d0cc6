local commands = require "benchlua.cli.commands"
local fields = require "benchlua.plan.fields"
local files = require "benchlua.base.files"
local run_examples = require "tests.support.examples"
local sandbox = require "tests.support.sandbox"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"

local function read(path) return assert(files.read(sandbox.root .. "/" .. path)) end

local pages = { "README.md", "CHANGELOG.md" }
for _, name in ipairs(files.list(sandbox.root .. "/docs")) do
  pages[#pages + 1] = name:find "%.md$" and "docs/" .. name or nil
end

-- `make test-slurm` runs its examples.
local NEEDS_A_CLUSTER = "docs/slurm.md"

-- The examples' inputs are large enough to show a reader something. These are enough to run them.
local SMALLER = {
  ["docs/choose-a-count.md"] = {
    ["300000"] = "3000",
    ["200000"] = "2000",
    ["50000"] = "500",
    ["6"] = "1",
  },
  ["docs/find-the-line.md"] = { ["1000000"] = "1000", ["2s"] = "0.3s" },
  ["docs/load-a-cpu.md"] = { ["1s"] = "0.3s", ["8M"] = "1M" },
  ["docs/servers.md"] = { ["30000"] = "500" },
  ["docs/tune.md"] = { ["20000"] = "2000" },
}

local function anchors_of(source)
  local anchors = {}
  for title in ("\n" .. source):gmatch "\n#+ ([^\n]+)" do
    anchors[title:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

-- What a page shows after a prompt.
local function typed_in(source)
  local lines = {}
  for line in source:gsub("\\\n", ""):gmatch "\n%$ ([^\n]+)" do
    lines[#lines + 1] = line
  end
  return lines
end

describe("the manual #slow", function()
  it("opens with commands that sample a line, fix it and compare #examples", function()
    if #require("benchlua").cpus() < 2 then return pending "it needs two CPUs" end
    local box = sandbox.new()
    box:write("scripts/primes.c", (read("scripts/primes.c"):gsub("3000000", "500000")))
    sandbox.exits(
      0,
      box:sh "git init -q && git add scripts && git -c user.name=a -c user.email=a commit -qm a"
    )
    local steps = table.concat(typed_in(read("README.md"):match "^(.-)%$ make"), "\n")
    steps = steps:gsub("(threads 1,2)[^']*", "%1 -r 1 --explain --out ../before ")
    steps = steps:gsub("ab HEAD%.%.", "%0 -r 1 --no-explain --out ../gain")
    sandbox.exits(0, box:sh("set -e\n" .. steps))
    sandbox.has(box:sh("cat before/explain/runs/*/stacks.jsonl").out, '"line":17')
    assert.matches("^" .. ("[^\n]*\n"):rep(16) .. "#pragma omp atomic", box:read "scripts/primes.c")
    assert.equal(2, #box:runs "gain")
  end)

  it("shows only flags that exist, and so does the help", function()
    local lines = tables.append({}, commands.EXAMPLES)
    for _, name in ipairs(commands.NAMES) do
      tables.append(lines, commands.module(name).examples or {})
    end
    for _, page in ipairs(pages) do
      tables.append(lines, typed_in(read(page)))
    end
    for _, line in ipairs(lines) do
      for call in line:gsub("%$%b()", "1"):gmatch "[^&]+" do
        local words = call:match "^ ?benchlua (.*)"
        if words then commands.parse(shell.split(words)) end
      end
    end
  end)

  it("has every command and every field of an experiment in its reference", function()
    local reference = read "docs/reference.md"
    for _, name in ipairs(commands.NAMES) do
      sandbox.has(reference:match "\n## Commands\n(.-)\n##", "`benchlua " .. name .. "`")
    end
    -- The annotations for editors also have the fields that the kinds of workload add.
    local names = tables.keys(fields.OF_AN_EXPERIMENT)
    for name in read("lua/benchlua/plan/fields.lua"):gmatch "@field ([%w_]+)" do
      names[#names + 1] = name
    end
    local listed = reference:match("\n## Fields\n(.-)\n##"):gsub("\n(|[^|]*)[^\n]*", "\n%1")
    for _, name in ipairs(names) do
      assert(listed:find("\n|[^\n]*`" .. name .. "`"), name .. " has no row")
    end
  end)

  for _, page in ipairs(pages) do
    local source = read(page)

    if page ~= NEEDS_A_CLUSTER and (source:find "\n```lua\n" or source:find "\n```sh\n") then
      it(
        "has examples that run: " .. page .. " #examples",
        function() run_examples(page, SMALLER[page]) end
      )
    end

    it("has no dead link: " .. page, function()
      for target, anchor in source:gmatch "%]%(([^)#:]*)#?([^):]*)%)" do
        local path = ("%s/%s"):format(files.split(page), target)
        local is_folder = target ~= "" and files.is_folder(sandbox.root .. "/" .. path)
        local linked = is_folder and "" or target == "" and source or read(path)
        assert.is_true(anchor == "" or anchors_of(linked)[anchor], target .. "#" .. anchor)
      end
    end)
  end
end)
