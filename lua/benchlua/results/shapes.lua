-- Checks that stored JSON has the shape that readers rely on. Unknown keys are left alone.

local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local shapes = {}

---@alias benchlua.Shape fun(value: any): string? the path of what is wrong, "" for the value itself

local function test(passes)
  return function(value) return not passes(value) and "" or nil end
end

local function optional(shape)
  return function(value) return value ~= nil and shape(value) or nil end
end

local function map_of(shape)
  return function(value)
    if type(value) ~= "table" then return "" end
    for key, item in pairs(value) do
      local wrong = type(key) ~= "string" and "" or shape(item)
      if wrong then return "." .. key .. wrong end
    end
  end
end

local function list_of(shape)
  return function(value)
    if not tables.is_list(value) then return "" end
    for index, item in ipairs(value) do
      local wrong = shape(item)
      if wrong then return ("[%d]%s"):format(index, wrong) end
    end
  end
end

local function record(fields)
  return function(value)
    if type(value) ~= "table" then return "" end
    for key, shape in pairs(fields) do
      local wrong = shape(value[key])
      if wrong then return "." .. key .. wrong end
    end
  end
end

local text = test(function(value) return type(value) == "string" end)
local number = test(function(value) return type(value) == "number" and value - value == 0 end)
local integer = test(function(value) return math.type(value) == "integer" end)
local scalar = test(function(value) return value ~= nil and type(value) ~= "table" end)
local maybe_number, maybe_integer, maybe_text = optional(number), optional(integer), optional(text)

---Whether a stored path stays inside the folder.
---@param path any
---@return boolean
function shapes.is_inner_path(path)
  return type(path) == "string"
    and path:find "^[^/\0][^\0]*$" ~= nil
    and not ("/" .. path .. "/"):find "/%.%./"
end

local inner_path = test(shapes.is_inner_path)
local cpu_list = test(
  function(value) return type(value) == "string" and pcall(cpulist.parse, value) end
)
local cpu_lists = list_of(cpu_list)
local allowance = record { cpus = cpu_list, threads = number, cpu_time = number }

---@type benchlua.Shape
shapes.run = record {
  run = integer,
  round = integer,
  params = map_of(scalar),
  dir = optional(inner_path),
  status = text,
  exit_code = maybe_integer,
  error = maybe_text,
  elapsed = maybe_number,
  host = maybe_text,
  cpus = maybe_text,
  wall = maybe_number,
  user = maybe_number,
  sys = maybe_number,
  max_rss = maybe_number,
  minor_faults = maybe_number,
  major_faults = maybe_number,
  waits = maybe_number,
  preemptions = maybe_number,
  load = optional(record {
    mode = text,
    target = number,
    own = maybe_number,
    total = maybe_number,
    achieved = maybe_number,
    kind = maybe_text,
    bandwidth = maybe_number,
    cpus = maybe_text,
  }),
  metrics = optional(map_of(number)),
  collectors = optional(map_of(record {
    samples = maybe_number,
    restarts = maybe_number,
    missed = maybe_number,
    cpu = maybe_number,
    error = maybe_text,
    notes = optional(list_of(text)),
    details = optional(record {
      allowed = optional(list_of(allowance)),
      queued = optional(list_of(record { tid = integer, seconds = number })),
      programs = optional(list_of(text)),
      task_time = optional(map_of(number)),
      task_span = maybe_number,
    }),
  })),
  warnings = optional(list_of(text)),
}

---@type benchlua.Shape
shapes.extra_run = record { purpose = text, explains = map_of(scalar), dir = inner_path }

local patterns = optional(list_of(test(function(value) return pcall(values.pattern, value) end)))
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
  thread = maybe_integer,
  pid = maybe_integer,
  tid = maybe_integer,
  rank = maybe_integer,
  program = maybe_text,
  t = maybe_number,
  started = maybe_number,
}

---@type benchlua.Shape
shapes.experiment = record {
  name = text,
  seed = integer,
  plan = record {
    axes = list_of(record {
      name = text,
      values = list_of(scalar),
      spellings = optional(map_of(text)),
      point_names = optional(map_of(text)),
    }),
    scale = maybe_text,
    objective = record { name = text, direction = text, time_unit = maybe_text },
    runs = maybe_integer,
    runtimes = optional(list_of(runtime)),
    precision = number,
    budget = number,
  },
  script = record {
    path = text,
    hash = text,
    args = list_of(text),
    cwd = text,
    index = integer,
    copy = inner_path,
  },
  machine = record {
    cpus = list_of(integer),
    cores = maybe_integer,
    topology = optional(
      record { sockets = cpu_lists, numa = cpu_lists, caches = cpu_lists, cores = cpu_lists }
    ),
    online = maybe_integer,
    memory = maybe_number,
    quota = maybe_number,
    governor = maybe_text,
  },
}

---@type benchlua.Shape
shapes.state = record {
  ended = maybe_text,
  search = optional(list_of(record {
    params = map_of(scalar),
    steps = list_of(list_of(number)),
    finalists = optional(list_of(number)),
  })),
}

---@type benchlua.Shape
shapes.units = map_of(map_of(text))

return shapes
