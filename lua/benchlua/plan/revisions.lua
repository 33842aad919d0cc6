-- The revisions of `ab` and `bisect`: from OLD..NEW to commits, and from those to one more axis.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local git = require "benchlua.host.git"
local json = require "benchlua.base.json"
local tables = require "benchlua.base.tables"

local revisions = {}

---@class benchlua.Revision
---@field id string its value on the axis `revision`; all are of one length
---@field commit string the hash; of the working tree, that of HEAD
---@field name string as it was typed, or else the start of the hash
---@field subject string? absent for the working tree
---@field parents string[]? ids; only of those among which a bisection looks

---@class benchlua.Revisions
---@field top string the checkout's folder
---@field commits benchlua.Revision[] parents before their children
---@field old string an id
---@field new string
---@field steps integer? of a bisection: its two ends, each halving, and the fresh pairs
---@field limit number? the share by which a point may be worse
---@field links string[]? absolute paths that the copies share with the checkout

local WORKING_TREE = "working-tree"

---Ids have one length, so that paths and the environment do: their sizes can change a run's speed.
local function id_of(commit) return commit:sub(1, #WORKING_TREE) end

local function advice(top)
  local is_shallow = git.try(top, "rev-parse", "--is-shallow-repository") == "true"
  return is_shallow and ". This clone is shallow: `git fetch --unshallow` gets its history" or ""
end

---The commits that `git rev-list` prints. Its boundary commits come first, without their parents.
---@return benchlua.Revision[]
local function listed(top, ...)
  local output = git.try(top, "rev-list", "--format=%m%H %P%x00%s", ...) or ""
  local outside, inside = {}, {}
  for mark, commit, parents, subject in output:gmatch "\n(.)(%x+) ([%x ]*)\0([^\n]*)" do
    local found = { id = id_of(commit), commit = commit, name = id_of(commit), subject = subject }
    found.parents = mark ~= "-" and json.list {} or nil
    for parent in (found.parents and parents or ""):gmatch "%x+" do
      table.insert(found.parents, id_of(parent))
    end
    table.insert(found.parents and inside or outside, found)
  end
  return tables.append(outside, inside)
end

local function named(top, name)
  local found = listed(top, "--max-count=1", "--end-of-options", name .. "^{commit}", "--")[1]
  if not found then
    local remote = listed(top, "--max-count=1", ("origin/%s^{commit}"):format(name), "--")[1]
    local hint = remote and (" (did you mean 'origin/%s'?)"):format(name) or advice(top)
    fault.raise("there is no revision %s in %s%s", fault.show(name), top, hint)
  end
  found.name, found.parents = name, nil
  return found
end

local function fork_of(top, one, other)
  local commit = git.try(top, "merge-base", one.commit, other.commit)
  if not commit then fault.raise("the two revisions have no commit in common%s", advice(top)) end
  local name = commit == one.commit and one.name or id_of(commit)
  return tables.merge(named(top, commit), { name = name })
end

local function history(top, good, bad)
  if fork_of(top, good, bad).commit ~= good.commit then
    local cause = "%s is no ancestor of %s: with three dots, the search begins where they parted"
    fault.raise(cause, fault.show(good.name), fault.show(bad.name))
  end
  if good.id == bad.id then
    fault.raise "both revisions are one commit, so there is none to find"
  end
  local between =
    listed(top, "--topo-order", "--reverse", "--boundary", bad.commit, "^" .. good.commit, "--")
  local commits = tables.filter(between, function(it) return it.id ~= good.id end)
  table.insert(commits, 1, good)
  if bad.subject then
    commits[#commits].name = bad.name
    return commits
  end
  return tables.append(commits, { tables.merge(bad, { parents = { id_of(bad.commit) } }) })
end

---@param range string OLD..NEW, or OLD...NEW for the commit at which NEW has left OLD
---@param bisects boolean?
---@return benchlua.Revisions
function revisions.of(range, bisects)
  local left, third_dot, right = range:match "^(.-)%.%.(%.?)(.*)$"
  if not left or right:find "%.%." then
    fault.raise("%s is not of the form OLD..NEW, such as main..HEAD or main..", fault.show(range))
  end
  local top, problem = git.try(".", "rev-parse", "--show-toplevel")
  if not top then return fault.raise("this folder is in no checkout of git (%s)", problem) end
  local old, new =
    named(top, left == "" and "HEAD" or left), named(top, right == "" and "HEAD" or right)
  if third_dot ~= "" then old = fork_of(top, old, new) end
  if right == "" then
    new = { id = WORKING_TREE, commit = new.commit, name = "the working tree" }
  end
  local found = { top = core.realpath(top), commits = { old, new } }
  if bisects then
    found.commits = history(top, old, new)
    found.steps = math.ceil(math.log(#found.commits - 1, 2)) + 2
  else
    old.id, new.id = "old", "new"
  end
  return tables.merge(found, { old = old.id, new = new.id })
end

---Checks the plan against its revisions, and adds their axis to its sweep.
---@param plan benchlua.Plan
---@param own benchlua.Revisions?
function revisions.assign(plan, own)
  if not own then return end
  if plan.sweep.revision then fault.about("sweep", "the axis 'revision' is taken: rename yours") end
  if plan.tune then fault.about("tune", "revisions are compared at given points: use `sweep`") end
  if plan.server and not plan.server.command then
    fault.about("server", "one that runs already is of neither revision: give its `command`")
  end
  for name, axis in pairs(plan.sweep) do
    if type(axis) == "table" and axis.search then
      fault.about("sweep", "revisions are compared at given points: list the values of %s", name)
    end
  end
  if own.steps then
    local note = "a bisection makes as many runs as it needs. Each of its %d steps has the budget "
      .. "of %s, and leaves what it does not use to the others"
    plan.notes = { note:format(own.steps, format.span(plan.budget)) }
    plan.runs, plan.min_runs, plan.max_runs = nil, nil, nil
  end
  plan.revisions, plan.sweep.revision, plan.on_failure = own, { own.old, own.new }, "continue"
end

return revisions
