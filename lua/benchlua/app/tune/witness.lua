-- The collector that tells what a command's processes have loaded, and how their knobs are set.
-- Their words and variables may be secret, so it keeps only what the knobs' patterns match.

local files = require "benchlua.base.files"
local kit = require "benchlua.collect.kit"
local knobs = require "benchlua.model.knobs"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local variables = require "benchlua.base.variables"

local witness = { NAME = "runtimes" }

---The polls begin quickly, to see a short program at all, and slow down so as not to disturb a long
---one.
local FIRST_INTERVAL, LAST_INTERVAL, GROWTH = 0.01, 2, 1.3

---Only so many processes are read in one poll, as those of a large job are mostly alike.
local MOST_PROCESSES = 16

---Go's linker puts its note at the start of an executable.
local GO_NOTE, HEADER_BYTES = "\4\0\0\0Go\0\0", 4096

---The variables whose contents count as options.
local CARRIERS = { "JAVA_.*OPTIONS$", "^NODE_OPTIONS$", "^GLIBC_TUNABLES$", "^OMP_NUM_THREADS$" }

local function libraries_of(folder)
  local found = {}
  for name in (files.read(folder .. "maps") or ""):gmatch " r%-xp [^\n]*/([^/\n]+)" do
    found[#found + 1] = name
  end
  local executable <close> = io.open(folder .. "exe", "rb")
  local header = executable and executable:read(HEADER_BYTES) or ""
  return tables.append(found, { header:find(GO_NOTE, 1, true) and "[go]" or nil })
end

local function options_of(folder, env)
  local words = (files.read(folder .. "cmdline") or ""):gsub("\0", " ")
  for name, value in pairs(env) do
    if text.matches(CARRIERS, name) then words = ("%s %s=%s"):format(words, name, value) end
  end
  return words
end

local function note_knob(self, knob, words, env)
  for _, pattern in ipairs(tables.chain(knob.named or {}, knob.reads or {})) do
    for option in words:gmatch(pattern) do
      self.given[option] = true
    end
  end
  for name in pairs(knob.sets) do
    local own, value = self.own[name] or os.getenv(name) or "", env[name]
    -- glibc cuts GLIBC_TUNABLES off at a colon as it reads it, so its beginning counts as
    -- unchanged.
    if value and (own .. ":"):sub(1, #value + 1) ~= value .. ":" then
      self.overridden[name] = true
    end
  end
end

local function poll(self)
  local pids = kit.workload(self.run)
  for index = #pids, 1, -math.max(1, math.ceil(#pids / MOST_PROCESSES)) do
    local folder = ("/proc/%d/"):format(pids[index])
    local libraries, env = libraries_of(folder), variables.all(pids[index])
    local words = options_of(folder, env)
    self.libraries = tables.merge(self.libraries, tables.set(libraries))
    for _, knob in ipairs(knobs.ALL) do
      if knobs.is_in(knob, libraries) then note_knob(self, knob, words, env) end
    end
  end
  return true
end

local function stop(self)
  self.details = {
    libraries = tables.keys(self.libraries),
    options = tables.keys(self.given),
    overridden = tables.keys(self.overridden),
  }
end

---@param own table<string, string> the variables that benchlua gives the command
---@return benchlua.Collector
function witness.new(own)
  return {
    name = witness.NAME,
    own = own,
    getinfo = function() return FIRST_INTERVAL end,
    pace = function(_, polls) return math.min(LAST_INTERVAL, FIRST_INTERVAL * GROWTH ^ polls) end,
    start = function(self)
      self.libraries, self.given, self.overridden = {}, {}, {}
    end,
    poll = poll,
    stop = stop,
  }
end

---@param runs benchlua.Run[]
---@param list "libraries"|"options"|"overridden"
---@return string[] # of all those runs
function witness.seen(runs, list)
  local all = {}
  for _, run in ipairs(runs) do
    tables.append(all, ((run.collectors[witness.NAME] or {}).details or {})[list] or {})
  end
  return tables.unique(all)
end

return witness
