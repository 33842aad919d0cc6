-- glibc's malloc. Its code counts as the system's, so this file has only its knobs.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local GLIBC = { "^libc%.so%.6$", "^libc%-2%." }

local FUNCTIONS = {
  "^_*%l*_*[mc]alloc$",
  "^_*%l*_*realloc$",
  "^_*%l*_*c?free$",
  "^operator new",
  "^operator delete",
}

local ALLOCATORS =
  { "libjemalloc.so.2", "libmimalloc.so.2", "libmimalloc.so.3", "libtcmalloc_minimal.so.4" }

local REPLACEMENTS = { "^lib%l+malloc[._]", "^lib[amt]san%." }

---With fewer page faults a second, the kernel's time goes to something else.
local MANY_FAULTS = 1e4

---A smaller heap gains little from huge pages, as it fits the TLB well enough.
local LARGE_HEAP = 128 << 20

---From this share of the time, malloc or the kernel is worth a look.
local BUSY = 0.05

local function is_used(program)
  local function replaces(library) return text.matches(REPLACEMENTS, library) end
  return not program.has_own_heap and not tables.find(program.libraries, replaces)
end

local function maps_anew(program)
  return is_used(program) and program.faults >= MANY_FAULTS and program.system >= BUSY
end

local function is_busy(program)
  return is_used(program) and (not program.share_in or program.share_in(FUNCTIONS) >= BUSY)
end

---By default, threads share arenas only beyond eight for each CPU.
local function arenas(program)
  local present = tonumber(program.variables.MALLOC_ARENA_MAX) or (8 * program.cpus)
  return { program.threads > present and math.ceil(program.threads) or nil }
end

---These knobs keep or round up memory that was once in use, so they are taken to add at most the
---peak.
local function doubled(_, program) return program.peak end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "malloc",
  knobs = {
    -- Setting either threshold stops glibc from adapting both. Before 2.35, it accepts 32 MiB at
    -- most.
    { name = "malloc_threshold", libraries = GLIBC, values = { 32 << 20, 1 << 30 },
      sets = { MALLOC_MMAP_THRESHOLD_ = "%s", MALLOC_TRIM_THRESHOLD_ = "%s" },
      named = { "glibc%.malloc%.%l+_threshold" }, helps = { "kernel" }, needs = maps_anew, memory = doubled },
    { name = "malloc_huge_pages", libraries = GLIBC, sets = { GLIBC_TUNABLES = "glibc.malloc.hugetlb=%s" },
      values = function(program) return { program.huge_pages == "madvise" and 1 or nil } end,
      named = { "glibc%.malloc%.hugetlb" }, helps = { "kernel", "work" }, memory = doubled,
      needs = function(program) return maps_anew(program) or is_used(program) and program.peak >= LARGE_HEAP end },
    { name = "MALLOC_ARENA_MAX", libraries = GLIBC, sets = { MALLOC_ARENA_MAX = "%s" }, values = arenas,
      named = { "glibc%.malloc%.arena_max" }, helps = { "lock" }, functions = FUNCTIONS, memory = doubled,
      needs = function(program) return program.team > 1 and is_busy(program) end },
    { name = "allocator", libraries = GLIBC, sets = { LD_PRELOAD = "%s" },
      values = function(program) return tables.filter(ALLOCATORS, program.installed) end,
      helps = { "kernel" }, functions = FUNCTIONS, memory = doubled,
      needs = function(program) return maps_anew(program) or is_busy(program) end,
      risk = "it brings out bugs in a program's use of memory that malloc hides",
      caveat = "LD_PRELOAD reaches every program that the command starts, and needs that library on each machine." },
  },
}
