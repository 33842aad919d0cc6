-- The shapes that readers rely on in the files of a results folder.

local cpulist = require "benchlua.base.cpulist"
local metric = require "benchlua.model.metric"
local shape = require "benchlua.base.shape"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local shapes = {}

local test, optional, both, within = shape.test, shape.optional, shape.both, shape.within
local record, map_of, list_of, one_of = shape.record, shape.map_of, shape.list_of, shape.one_of
local text, number, integer, scalar = shape.text, shape.number, shape.integer, shape.scalar
local maybe_number, maybe_integer, maybe_text = optional(number), optional(integer), optional(text)
local maybe_flag, maybe_texts = optional(one_of(true, false)), optional(list_of(text))

---Seconds, bytes and counts must be small enough for a float to hold them exactly.
local amount, count = within(number, 0, 2 ^ 53), within(integer, 1, 2 ^ 53)
local maybe_amount, tally = optional(amount), within(integer, 0, 2 ^ 53)

---Whether a stored path stays inside the folder.
---@param path any
---@return boolean
function shapes.is_inner_path(path)
  return type(path) == "string"
    and path:find "^[^/\0][^\0]*$" ~= nil
    and not ("/" .. path .. "/"):find "/%.%./"
end

local inner_path = test(shapes.is_inner_path)
local hash = test(function(value) return type(value) == "string" and value:find "^%x+$" end)
local cpu_list = test(
  function(value) return type(value) == "string" and pcall(cpulist.parse, value) end
)
local cpu_lists = list_of(cpu_list)
local allowance = record { cpus = cpu_list, threads = number, cpu_time = number }

local maybe_command = optional(function(value) return text(value) and list_of(scalar)(value) end)

local collectors = map_of(record {
  samples = maybe_amount,
  restarts = maybe_amount,
  missed = maybe_amount,
  cpu = maybe_amount,
  error = maybe_text,
  notes = maybe_texts,
  details = optional(record {
    allowed = optional(list_of(allowance)),
    queued = optional(list_of(record { tid = integer, seconds = number })),
    programs = maybe_texts,
    task_time = optional(map_of(number)),
    task_span = maybe_number,
  }),
})

local run_fields = record {
  run = count,
  round = count,
  stage = optional(one_of("baseline", "search", "final", "prune", "confirm", "effect")),
  params = map_of(scalar),
  dir = optional(inner_path),
  status = one_of("ok", "failed", "signaled", "timeout", "cut-off", "interrupted", "not-started"),
  exit_code = maybe_integer,
  signal = maybe_integer,
  error = maybe_text,
  bound = maybe_amount,
  printed = maybe_amount,
  output_dropped = maybe_amount,
  complaint = maybe_text,
  follows_stop = maybe_text,
  out_of_memory = maybe_flag,
  conclude_failed = maybe_flag,
  ruled_out = optional(one_of("build", "check")),
  unchecked = maybe_text,
  set_up = maybe_amount,
  paused = maybe_text,
  ended_by = maybe_text,
  elapsed = maybe_amount,
  host = maybe_text,
  remote = maybe_flag,
  launcher = maybe_text,
  command = maybe_command,
  env = optional(map_of(text)),
  cpus = optional(cpu_list),
  placement = optional(record {
    name = text,
    ranks = optional(count),
    threads = optional(number),
    within = optional(cpu_list),
    cpus = optional(cpu_lists),
    cores = optional(count),
    sockets = optional(count),
  }),
  wall = maybe_amount,
  user = maybe_amount,
  sys = maybe_amount,
  max_rss = maybe_amount,
  minor_faults = maybe_amount,
  major_faults = maybe_amount,
  waits = maybe_amount,
  preemptions = maybe_amount,
  load = optional(record {
    mode = text,
    target = number,
    own = maybe_number,
    total = maybe_number,
    achieved = maybe_number,
    kind = maybe_text,
    bandwidth = maybe_number,
    cpus = optional(cpu_list),
  }),
  server = optional(record {
    wall = amount,
    user = amount,
    sys = amount,
    max_rss = maybe_amount,
    tree_rss = maybe_amount,
    minor_faults = maybe_amount,
    major_faults = maybe_amount,
    cpus = cpu_list,
    command = maybe_command,
    env = optional(map_of(text)),
    cwd = maybe_text,
    pinned = maybe_flag,
    started_in = optional(inner_path),
  }),
  metrics = optional(map_of(number)),
  units = optional(map_of(text)),
  ambiguous = optional(
    map_of(record { needs = one_of("pick", "unit"), cause = text, advice = text })
  ),
  collectors = optional(collectors),
  progress = optional(record {
    from = maybe_amount,
    to = maybe_amount,
    period = maybe_amount,
    projected_ci = optional(both(list_of(amount), test(function(ends) return #ends == 2 end))),
  }),
  window = optional(record {
    from = amount,
    wall = amount,
    user = amount,
    sys = amount,
    minor_faults = maybe_amount,
    major_faults = maybe_amount,
    metrics = map_of(number),
    collectors = collectors,
  }),
  warnings = maybe_texts,
}

---@type benchlua.Shape
shapes.run = both(run_fields, function(run)
  if run.status == "cut-off" and not run.bound then return ".bound" end
  return run.status == "ok" and not run.wall and ".wall" or nil
end)

---A run must have a value on each of the plan's axes, and a number on an axis of numbers.
---@param plan benchlua.StoredPlan
---@return benchlua.Shape
function shapes.run_of(plan)
  local params = {}
  for _, axis in ipairs(plan.axes) do
    local is_mixed = tables.find(axis.values, function(value) return number(value) end) ~= nil
    params[axis.name] = is_mixed and scalar or number
  end
  local function lacks_server(run)
    return run.status == "ok" and (run.server ~= nil) ~= (plan.server ~= nil) and ".server" or nil
  end
  return both(record { params = record(params) }, lacks_server)
end

---@type benchlua.Shape
shapes.extra_run = record { purpose = text, explains = map_of(scalar), dir = inner_path }

local pattern = test(function(value) return pcall(values.pattern, value) end)
local patterns = optional(list_of(pattern))
local wait = record {
  kind = text,
  what = maybe_text,
  advice = maybe_text,
  functions = patterns,
  callers = patterns,
}
local runtime = record {
  name = text,
  libraries = patterns,
  sources = patterns,
  functions = patterns,
  waits = optional(list_of(wait)),
  otherwise = optional(wait),
}

---A line of the file of `stacks`.
---@type benchlua.Shape
shapes.stacks = record {
  frame = maybe_integer,
  name = maybe_text,
  library = maybe_text,
  start = maybe_integer,
  site = maybe_integer,
  file = maybe_text,
  line = maybe_integer,
  calls = maybe_text,
  stack = maybe_integer,
  frames = optional(list_of(integer)),
  call = maybe_text,
  kernel = maybe_flag,
  thread = maybe_integer,
  pid = maybe_integer,
  tid = maybe_integer,
  goroutine = maybe_integer,
  rank = maybe_integer,
  program = maybe_text,
  t = maybe_number,
  started = maybe_number,
}

local experiment_fields = record {
  name = text,
  version = maybe_text,
  started = maybe_text,
  seed = integer,
  plan = record {
    command = maybe_command,
    server = optional(record { command = maybe_command, env = maybe_texts, pid = maybe_integer }),
    restart_axes = maybe_texts,
    build = maybe_command,
    build_axes = maybe_texts,
    revisions = optional(record {
      top = text,
      commits = list_of(
        record { id = text, commit = hash, name = text, subject = maybe_text, parents = maybe_texts }
      ),
      old = text,
      new = text,
      limit = maybe_amount,
      steps = optional(count),
      links = maybe_texts,
    }),
    same_output = optional(record { file = maybe_text }),
    progress = optional(record { pattern = text, total = maybe_amount }),
    axes = list_of(record {
      name = text,
      values = list_of(scalar),
      search = optional(record { min = integer, max = integer }),
      spellings = optional(map_of(text)),
      point_names = optional(map_of(text)),
    }),
    scale = maybe_text,
    counts = maybe_texts,
    choose = maybe_texts,
    tune = maybe_texts,
    baseline = optional(map_of(scalar)),
    trials = optional(count),
    batch = optional(count),
    placement = maybe_text,
    left_out = maybe_texts,
    unused = maybe_texts,
    kept = optional(map_of(one_of(true))),
    min_efficiency = optional(within(number, 0, 1)),
    weak = maybe_flag,
    at_most = optional(map_of(number)),
    at_least = optional(map_of(number)),
    cwd = maybe_text,
    stdin = maybe_text,
    shell = maybe_command,
    objective = record {
      name = text,
      direction = one_of("minimize", "maximize"),
      time_unit = maybe_text,
    },
    runs = optional(tally),
    min_runs = maybe_amount,
    max_runs = maybe_amount,
    runtimes = optional(list_of(runtime)),
    precision = number,
    budget = number,
    firm_budget = maybe_flag,
    cut_off = maybe_flag,
    warmup = maybe_amount,
    timeout = maybe_number,
    on_failure = optional(one_of("continue", "stop")),
    collectors = maybe_texts,
    metrics = maybe_texts,
    patterns = optional(map_of(record {
      pattern = pattern,
      pick = optional(one_of(table.unpack(metric.PICKS))),
      limit_unit = maybe_text,
    })),
    env = maybe_texts,
  },
  extensions = optional(list_of(record {
    after = tally,
    after_extra = optional(tally),
    started = maybe_text,
    recheck = optional(record { params = map_of(scalar), values = list_of(number) }),
  })),
  watched = optional(
    both(
      list_of(record { pid = integer, name = text, command = text }),
      test(function(processes) return processes[1] end)
    )
  ),
  script = record {
    path = text,
    hash = text,
    args = list_of(text),
    cwd = text,
    index = count,
    invocation = maybe_text,
    copy = inner_path,
    variables = optional(map_of(one_of(true, false))),
  },
  machine = record {
    host = maybe_text,
    kernel = maybe_text,
    cpu_model = maybe_text,
    cpus = list_of(integer),
    sockets = maybe_integer,
    cores = maybe_integer,
    topology = optional(
      record { sockets = cpu_lists, numa = cpu_lists, caches = cpu_lists, cores = cpu_lists }
    ),
    online = maybe_integer,
    memory = maybe_amount,
    quota = maybe_amount,
    governor = maybe_text,
  },
}

---@type benchlua.Shape
shapes.experiment = both(experiment_fields, function(experiment)
  local plan = experiment.plan
  local function lacks(name) return (plan.baseline or {})[name] == nil end
  return tables.find(plan.tune or {}, lacks) and ".plan.baseline" or nil
end)

---@type benchlua.Shape
shapes.state = record {
  ended = optional(one_of("runs", "precision", "budget", "max_runs", "tuning")),
  tuning = optional(list_of(record { params = map_of(scalar), ended = text })),
  runs = optional(tally),
  untimed_failures = maybe_texts,
  adaptive = maybe_flag,
  capped = maybe_flag,
  untried = optional(list_of(map_of(scalar))),
  search = optional(list_of(record {
    params = map_of(scalar),
    steps = list_of(list_of(number)),
    finalists = optional(list_of(number)),
  })),
}

---@type benchlua.Shape
shapes.texts = list_of(text)

---@type benchlua.Shape
shapes.units = map_of(map_of(text))

return shapes
