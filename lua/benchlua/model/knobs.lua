-- The runtimes' knobs for `benchlua tune`. Each sets environment variables, since those reach a
-- program even through a script or a launcher.

local runtimes = require "benchlua.model.runtimes"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local knobs = {}

---@class benchlua.Knob
---@field name string of its axis
---@field libraries string[]? one of these shows that it is there; by default its runtime's
---@field sets table<string, string> by variable, the text in which `%s` stands for a value
---@field values (string|integer)[]|fun(program: benchlua.Program): any[]
---@field helps string[] the causes whose time it can save
---@field functions string[]? it can also save the time in these
---@field needs (fun(program: benchlua.Program): any)? whether it can be of use to the program
---@field memory (fun(value: any, program: benchlua.Program): number)? the bytes that it may add
---@field risk (string|fun(program: benchlua.Program): string?)? why only a checked run may try it
---@field named string[]? patterns for the options with which the user has set it
---@field reads string[]? patterns for other options, which its functions read
---@field caveat string? a warning that is shown with the recommended command
---@field runtime benchlua.Runtime?

---What is known of a program. The fields from `options` on are known only to `benchlua tune`.
---@class benchlua.Program
---@field libraries string[] the base names of its executables and libraries
---@field shares table<string, number>? of its account, by cause, if that can be trusted
---@field share_in (fun(functions: string[]): number)? of its running time; absent without stacks
---@field has_own_heap boolean? its runtime does without malloc
---@field cpus integer that it is allowed
---@field team number threads that have work at the same time
---@field threads number at most
---@field processes number that work
---@field system number the share of its CPU time that is the kernel's
---@field faults number page faults a second
---@field peak number bytes, of all its processes
---@field is_pinned boolean threads that work are kept from some of its CPUs
---@field is_crowded boolean its threads keep each other from the CPUs
---@field options string[] what it was given of the knobs' `named` and `reads`
---@field variables table<string, string> as the user has set them
---@field overridden table<string, true> those that the command changes on the way
---@field free number bytes of memory
---@field installed fun(library: string): boolean
---@field huge_pages string? when the kernel gives them: "always", "madvise" or "never"

---The variables that hold a list, with what separates its items.
knobs.LISTS =
  { GLIBC_TUNABLES = ":", JAVA_TOOL_OPTIONS = " ", LD_PRELOAD = ":", NODE_OPTIONS = " " }

---@type benchlua.Knob[]
knobs.ALL = {}
for _, runtime in ipairs(runtimes) do
  for _, knob in ipairs(runtime.knobs or {}) do
    table.insert(knobs.ALL, tables.merge(knob, { runtime = runtime }))
  end
end

---@param knob benchlua.Knob
---@param libraries string[] of a program, or of one process
---@return any # whether it has the knob
function knobs.is_in(knob, libraries)
  local patterns = knob.libraries or knob.runtime.libraries
  return tables.find(libraries, function(name) return text.matches(patterns, name) end)
end

return knobs
