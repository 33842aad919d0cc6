-- Made-up sampled runs, for counts and runtimes that the tests' machine cannot have.

local analysis = require "benchlua.report.summary"
local files = require "benchlua.base.files"
local folder = require "tests.support.folder"
local json = require "benchlua.base.json"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local recording = {}

local MOMENTS = 200

-- A stack from its frames, the innermost first: "NAME@LIBRARY:LINE>CALLS". All but NAME may be
-- left out, and a NAME of "?" has no symbol.
function recording.stack(frames, fields)
  return tables.merge({ state = "running", names = text.split(frames, " ") }, fields or {})
end

function recording.blocked(frames, call, fields)
  local wait = call == "futex" and "futex" or "asleep"
  return recording.stack(
    frames,
    tables.merge({ state = "blocked", call = call, wait = wait }, fields or {})
  )
end

local function frame_of(word)
  local variant = tonumber(word:match "#(%d+)")
  word = word:gsub("#%d+", "")
  local name, line = word:match("^[^@>]*"):gsub(":%d+$", ""), tonumber(word:match ":(%d+)")
  return {
    name = name ~= "?" and name or nil,
    start = not word:find "@%[jit%]" and 0x1a0 or nil,
    library = word:match "@([^:>]*)" or "solver",
    file = line and "/src/solver.c",
    line = line,
    variant = variant,
    calls = word:match ">(.*)",
  }
end

-- Returns the file, and the mean number of threads that were running.
function recording.file(options, count, wall)
  local lines, ids, last, running = {}, { frame = { n = 0 }, stack = { n = 0 } }, {}, 0
  local function define(kind, key, make)
    if not ids[kind][key] then
      local entry = make()
      ids[kind].n = ids[kind].n + 1
      ids[kind][key], entry[kind] = ids[kind].n, ids[kind].n
      lines[#lines + 1] = json.encode(entry)
    end
    return ids[kind][key]
  end
  local function stack_id(stack)
    return define("stack", stack, function()
      local function frame_id(word)
        return define("frame", "=" .. word, function() return frame_of(word) end)
      end
      local entry = tables.merge(stack, { frames = tables.map(stack.names, frame_id) })
      entry.names = nil
      return entry
    end)
  end
  local threads = count + (options.idle or 0)
  for thread = 1, threads do
    local rank = options.mpi and thread - 1 or nil
    lines[thread] =
      json.encode { thread = thread, pid = 100 + (rank or 0), tid = 99 + thread, rank = rank }
  end
  for moment = 1, MOMENTS do
    local changes = {}
    for thread = 1, threads do
      local stack = options.doing(thread, (moment - 0.5) / MOMENTS, count)
      running = running + (stack and stack.state == "running" and 1 / MOMENTS or 0)
      if stack ~= (last[thread] or false) then
        tables.append(changes, { thread, stack and stack_id(stack) or 0 })
      end
      last[thread] = stack
    end
    local t = wall * moment / MOMENTS
    lines[#lines + 1] = ('{"t":%.14g,"changes":[%s]}'):format(t, table.concat(changes, ","))
  end
  return table.concat(lines, "\n") .. "\n", running
end

-- options: count, wall (there; it is 1 s at count 1), doing(thread, phase, count) -> a stack,
-- or false where the thread does not exist, idle (threads beyond the count), mpi, controls
-- { cpu, memory } (each a ratio, or a list of them), pace (the machine's, in the controls),
-- sampled_paces (the same, in each sampled run of the count), source, plan, and run(count) -> more
-- fields. Returns why, summary, dir.
function recording.explain(options)
  local dir, extra, measured = sandbox.new():path "out", {}, {}
  local function add_extra(purpose, count, fields)
    local run = {
      run = #extra + 1,
      round = 1,
      purpose = purpose,
      status = "ok",
      params = { threads = count },
    }
    run.dir, run.explains = ("runs/%04d"):format(run.run), { threads = options.count }
    extra[run.run] = json.encode(tables.merge(fields, run)) .. "\n"
    files.make_folders(dir .. "/explain/" .. run.dir)
    return dir .. "/explain/" .. run.dir
  end
  for _, count in ipairs { 1, options.count } do
    local wall = count == 1 and 1 or options.wall
    local content, running = recording.file(options, count, wall)
    local more = options.run and options.run(count) or {}
    local queued = more.metrics and more.metrics["threads.queued"] or 0
    local metrics = { ["threads.samples"] = 10, ["threads.running"] = running - queued }
    measured[count] = tables.merge({ wall = wall, user = (running - queued) * wall, sys = 0 }, more)
    measured[count].metrics = tables.merge(metrics, more.metrics or {})
    local collectors = tables.merge(
      more.collectors or {},
      { stacks = { samples = 0, details = { source = options.source } } }
    )
    local paces = count > 1 and options.sampled_paces or { 1 }
    for _, pace in ipairs(paces) do
      local fields = { collectors = collectors, user = pace * measured[count].user }
      local sampled = add_extra("stacks", count, tables.merge(measured[count], fields))
      files.replace(sampled .. "/stacks.jsonl", content)
    end
  end
  local pace = options.pace or 1
  for purpose, ratio in
    pairs(options.controls and tables.merge(options.controls, { alone = 1 }) or {})
  do
    for _, each in ipairs(type(ratio) == "table" and ratio or { ratio, ratio, ratio }) do
      add_extra(purpose, 1, { wall = each * pace, user = each * pace, sys = 0 })
    end
  end
  files.replace(dir .. "/explain/runs.jsonl", table.concat(extra))
  local results = folder.results {
    axes = { { name = "threads", values = { 1, options.count } } },
    cpus = options.count,
    plan = options.plan,
    measure = function(params) return measured[params.threads] end,
  }
  local summary = analysis.summarize(reader.open(folder.write(results, dir)))
  return summary.scaling[1].why, summary, dir
end

return recording
