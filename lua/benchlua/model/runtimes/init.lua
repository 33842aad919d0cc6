-- What is known of parallel runtimes: which code is theirs, where it waits, and their knobs.
-- Each other file of this folder is one runtime. docs/reference.md describes the fields.

local modules = require "benchlua.base.modules"
local tables = require "benchlua.base.tables"

---All texts but `name`, `scripts`, `what` and `advice` are Lua patterns.
---@class benchlua.Runtime
---@field name string
---@field libraries string[]? its code, by the file's base name
---@field functions string[]? and by name, for when it is linked into the program
---@field sources string[]? and by the path of its source file
---@field templates string[]? its generic code, which counts as work: the program's is inlined
---@field services string[]? its functions that other runtimes call while they wait
---@field waits benchlua.RuntimeWait[]? the first that matches counts
---@field otherwise benchlua.RuntimeWait? for a thread that is elsewhere in its code
---@field chores benchlua.Chore[]? the first that matches counts
---@field renames table<string, string>? what to replace, for names to read as in the source
---@field regions boolean? the program's code that it calls is parallel code
---@field opaque boolean? the time in whatever it calls is its own
---@field authors (fun(frames: benchlua.Frame[]): benchlua.Frame[]?)? picks the user's own frames
---@field is_helper (fun(frames: benchlua.Frame[]): boolean)? whether it is a helper thread
---@field scripts string? the library of the frames that run from their source, with no build
---@field glue string[]? the interpreter's libraries, whose functions mean nothing to its users
---@field profiler string? for an interpreter whose program cannot be seen: what does see it
---@field is_base boolean? the others are built on it
---@field has_own_heap boolean? it does without malloc
---@field knobs benchlua.Knob[]? for `benchlua tune`

---@class benchlua.RuntimeWait
---@field kind benchlua.WaitKind
---@field functions string[]?
---@field callers string[]? the code that calls them, or its nearest named caller, must match too
---@field applies (fun(stack: benchlua.Stack): boolean)? and so must this
---@field is_holder (fun(stack: benchlua.Stack): boolean)? for a lock whose holder can be told
---@field what string? in words; default: the function's name
---@field advice string? for when this wait is the cause, as a lock or as imbalance
---@field ends_a_loop boolean? it is called from the line that splits the work among the threads

---What a running thread does for the runtime, in place of the program's work.
---@class benchlua.Chore
---@field cause "gc"|"startup"|"overhead"
---@field what string in words, as a noun: "garbage collection"
---@field threads string[]? by name, those that do nothing else; they are in the background
---@field functions string[]? any frame that the author's innermost one has called
---@field sources string[]? that frame's file must match too, or alone if there are no `functions`
---@field unless string[]? none of these functions may be further in
---@field within string[]? one of these must be further out in the stack
---@field encloses boolean? the author's code that those functions call is part of it too
---@field step (fun(frames: benchlua.Frame[]): string?, integer?)? the kind of worker that calls the
---author's code, and how far into its life. The chore is what comes before the last step seen.
---@field background boolean? the program does not wait for it, so it is free on a spare CPU
---@field advice string?

local by_file = modules.of "benchlua.model.runtimes"

local function layer(file) return by_file[file].opaque and 1 or by_file[file].is_base and 3 or 2 end

local files = tables.keys(by_file)
table.sort(files, function(a, b) return layer(a) < layer(b) or layer(a) == layer(b) and a < b end)

---A runtime comes before those that it may call, because the first one that knows a wait names it.
---@type benchlua.Runtime[]
return tables.map(files, function(file) return by_file[file] end)
