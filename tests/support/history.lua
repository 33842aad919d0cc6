-- Histories for `ab` and `bisect`: real ones in a sandbox, and simulated ones on a noisy machine.

local answer = require "benchlua.app.answer"
local gauss = require("tests.support.noise").gauss
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local history = {}

local IDENTITY = "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@example.com "
  .. "GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@example.com\n"
  .. 'commit() { git add -A && git commit -q --allow-empty -m "$1"; }\n'

-- Runs shell commands in the repository `name` of a box. `commit MESSAGE` commits everything.
function history.sh(box, commands, name)
  name = name or "repo"
  local enter = ("[ -d '%s' ] || git init -qb main '%s'; cd '%s'\n"):format(name, name, name)
  return box:sh(IDENTITY .. enter .. commands)
end

-- The same, where they must all succeed. Returns what they printed, without the last newline.
function history.make(box, commands, name)
  return (sandbox.exits(0, history.sh(box, "set -e\n" .. commands, name)).out:gsub("\n$", ""))
end

-- A machine whose speed varies by `noise` from run to run, and drifts by as much. For the share
-- `busy` of the time, bursts of 1 to 5 s slow it by 30 to 100%, give or take 12% for each run.
-- Returns a function from the seconds of work to a run, whose `cpu.others` is 2 points off or so.
function history.machine(seed, noise, busy)
  local generator, drift, left, slowdown = random.new(seed, 1), 0, 0, 1
  local is_busy = generator:uniform() >= busy
  return function(work)
    drift = 0.9 * drift + 0.44 * noise * gauss(generator)
    work = work * math.exp(drift + noise * gauss(generator))
    local luck, wall, taken = math.exp(0.12 * gauss(generator)), 0, 0
    while work > 1e-9 do
      if left <= 0 then
        is_busy, slowdown = not is_busy and busy > 0, 1.3 + 0.7 * generator:uniform()
        left = (1 + 4 * generator:uniform()) * (is_busy and 1 or (1 - busy) / math.max(busy, 0.01))
      end
      local pace = is_busy and slowdown * luck or 1
      local seconds = math.min(work * pace, left)
      taken = taken + seconds * (1 - 1 / pace)
      wall, left, work = wall + seconds, left - seconds, work - seconds / pace
    end
    local others = math.max(0, taken / wall + 0.02 * gauss(generator))
    return { status = "ok", wall = wall, metrics = { ["cpu.others"] = others } }
  end
end

-- Commits "0" to `count`, each the child of the one before, unless `parents` says otherwise.
local function commits_of(count, parents)
  local commits = {}
  for index = 0, count do
    local id = tostring(index)
    local own = index > 0
      and tables.map(parents[index] or { index - 1 }, function(it) return tostring(it) end)
    commits[index + 1] =
      { id = id, commit = id, name = id, subject = "step " .. id, parents = own or nil }
  end
  return commits
end

-- Runs `ab` with the real strategy, or with `options.commits` a bisection. `options.work` gives
-- the seconds of a revision's number at a point, or nothing if it does not build.
function history.simulated(options)
  local last, seed = options.commits or 1, options.seed or 1
  local machine = history.machine(seed, options.noise or 0.01, options.busy or 0)
  local revisions =
    { commits = commits_of(last, options.parents or {}), old = "0", new = tostring(last) }
  revisions.limit = options.limit
  revisions.steps = options.commits and (options.steps or math.ceil(math.log(last, 2)) + 2)
  local plan = { revisions = revisions, budget = options.budget or 60, firm_budget = true }
  local function measure(params)
    local work = options.work(tonumber(params.revision), params)
    return work and machine(work)
      or { status = "not-started", ruled_out = "build", error = "build failed: exit status 2" }
  end
  return simulate.results(tables.merge(options, {
    axes = tables.append(
      { options.threads },
      { { name = "revision", values = { "0", revisions.new } } }
    ),
    plan = tables.merge(plan, options.plan or {}),
    overhead = 0.01,
    measure = options.measure or measure,
  }))
end

-- Its `summary.change`, and its results.
function history.change(options)
  local results = history.simulated(options)
  return answer(results).change, results
end

return history
