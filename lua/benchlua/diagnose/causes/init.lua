-- The causes. Each other file of this folder is one: its rule, its words and its advice. The rules
-- rest on what the threads did, and never on a program's name.

local modules = require "benchlua.base.modules"
local tables = require "benchlua.base.tables"

---A text, or a function that gives it.
---@alias benchlua.Wording string|fun(found: benchlua.Finding, goal: benchlua.Objective): string?

---@class benchlua.Words
---@field label string? for its row of an account; by default its name
---@field meaning string?
---@field limit string? to follow "the limit is"; by default its label
---@field because benchlua.Wording? to follow "Why 2 threads give 1.1× and not 2×:"
---@field evidence benchlua.Wording? measured numbers as a clause, where no stacks tell more
---@field advice benchlua.Wording?

---A cause's rule is any of the fields from `withholds` to `applies`. They take effect in this
---order: usage.lua reads the first three, account.lua `takes`, and finding.lua the others.
---@class benchlua.CauseFile : benchlua.Words
---@field withholds (fun(sheet: benchlua.Timesheet, slots: number): number?)? CPUs that it keeps
---from threads which have work. Waiting for such a thread is its loss too.
---@field waits benchlua.WaitKind[]? the states that are this cause in themselves
---@field idles (fun(sheet: benchlua.Timesheet): any)? whether it gets the idle CPUs that are left
---@field takes (fun(account: benchlua.Account): table<string, number>?)? parts of other losses
---@field refines string[]? verdicts against the ideal that it replaces, if it `applies`
---@field applies (fun(sheet: benchlua.Timesheet, verdict: string): any)?
---@field is_symptom (fun(sheet: benchlua.Timesheet): any)? as a verdict it becomes `unknown`
---@field is_work boolean? it is no loss: the limit is the work itself
---@field is_outside boolean? it is not the program's doing, and slows a reference too
---@field outweighs number? it yields to another notable loss unless it is this many times as large
---@field is_local boolean? it can affect one node alone
---@field is_common boolean? all counts may suffer it alike, and then no difference shows it
---@field blames ("runners"|"waiters"|"growth"|"kernel"|"chores")? whose code is named
---@field lies_in ("chores"|"handoffs")[]? for chores: where to look for that code, in order
---@field place string? a clause on that code, with `%s`
---@field chore string? what the threads do, if no runtime's file names their chore
---@field runs_alone boolean? that code is not parallel
---@field waits_as string? the cause under which the stacks book its waits, if that is another
---@field side ("client"|"both")? whose limit it is, in whichever scope it was found
---@field proposes (fun(sheet: benchlua.Timesheet): table?)? CPUs for each side that would end it
---@field server benchlua.Words? they replace its own words where it is that side's limit
---@field client benchlua.Words?
---@field both benchlua.Words?

---@class benchlua.Cause : benchlua.CauseFile
---@field name string its file's
---@field label string

local by_name = modules.of "benchlua.diagnose.causes"

---In the order of their names, and by name.
---@class benchlua.Causes
---@field [integer|string] benchlua.Cause
---@field of_wait table<benchlua.WaitKind, benchlua.Cause>
local causes = { of_wait = {} }

for index, name in ipairs(tables.keys(by_name)) do
  local cause = tables.merge({ name = name, label = name }, by_name[name])
  causes[index], causes[name] = cause, cause
  for _, wait in ipairs(cause.waits or {}) do
    causes.of_wait[wait] = cause
  end
end

return causes
