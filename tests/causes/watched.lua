-- Starts a case's `command`, and watches it with the case's `flags` once it is under way.
-- The other fields are those of sweep.lua.

local bench = require "benchlua"
local sandbox = require "tests.support.sandbox"
local sweep = require "tests.causes.sweep"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local watched = { verdict = "why", prepare = sweep.prepare }

local STARTING, WATCHING = 0.3, 2

function watched.run(case, box, _, folder, launcher)
  local program <close> = bench.spawn { "sh", "-c", "exec " .. case.command, cwd = box.dir }
  bench.sleep(STARTING)
  local ended = box:sh(
    ("exec %sbenchlua watch %d --for %g --out %s %s"):format(
      launcher,
      program.pid,
      WATCHING,
      text.shell_word(folder),
      case.flags or ""
    )
  )
  assert(program:alive(), case.name .. " ended while it was watched")
  return ended
end

-- `call` is a program of this folder, with work for far longer than the watch.
local function case(name, cause, guilty, call, more)
  local program, arguments = call:match "^(%S+)(.*)"
  local path = text.shell_word(sandbox.cause(program))
  local fields = { name = name, cause = cause, guilty = guilty, command = path .. arguments }
  return tables.merge(fields, { needs = path }, more or {})
end

-- stylua: ignore
watched.CASES = {
  case("threads-even", "none", nil, "phases even 2 0 12"),
  case("threads-mutex", "lock", "update_index", "locks mutex 2 90 8"),
  case("threads-spin-lock", "lock", "append_to_journal", "locks spin-lock 2 90 8"),
  case("threads-serial-barrier", "serial", "merge_results", "phases serial-barrier 2 70 6"),
  case("gomp-serial", "serial", "rebuild_mesh", "openmp serial 2 70 6"),
  case("gomp-uneven", "imbalance", "factor_triangle", "openmp uneven 2 90 6"),
  case("threads-crowded", "oversubscribed", nil, "phases even 6 0 12"),
  case("threads-syncing", "disk", "save_checkpoint", "resources syncing 2 100 100"),
  case("threads-paced", "waiting", "await_frame", "resources paced 2 100 6"),
  { name = "asleep", cause = "waiting", command = "sleep 60" },
}

return watched
