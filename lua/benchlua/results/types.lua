---@meta
-- What a results folder holds; docs/results.md describes it for users. Never loaded.

---@class benchlua.Axis
---@field name string
---@field values benchlua.Value[] empty for a search
---@field search {min: integer, max: integer}?

---@class benchlua.Objective
---@field name string "wall", "user", "sys", "max_rss", or a metric
---@field direction "minimize"|"maximize"

---The part of a plan that can be stored: all but its functions.
---@class benchlua.StoredPlan
---@field command (string|string[])? absent for a function
---@field axes benchlua.Axis[] the scale axis first, then by name
---@field scale string? the axis of counts that scaling is judged along
---@field objective benchlua.Objective
---@field runs integer? a fixed number of rounds
---@field min_runs integer? without `runs`: rounds to do whatever the budget
---@field max_runs integer?
---@field precision number a share: 0.02
---@field budget number seconds
---@field warmup integer
---@field timeout number?
---@field grace number
---@field on_failure "continue"|"stop"
---@field collectors string[]
---@field explain ("always"|"within_budget")? when extra runs are made
---@field runtimes benchlua.Runtime[]?
---@field metrics string[]
---@field env string[] names only, as values may be secrets

---@class benchlua.Script
---@field path string
---@field hash string
---@field args string[] benchlua's arguments
---@field cwd string
---@field index integer which of the script's experiments this is
---@field invocation string? shared by the folders of one start of the script
---@field copy string the copy's name in the folder

---@class benchlua.Machine
---@field host string?
---@field kernel string?
---@field cpu_model string?
---@field cpus integer[] the allowed ones
---@field cores integer? physical cores among them
---@field sockets integer?
---@field topology benchlua.Topology?
---@field online integer? CPUs of the whole machine
---@field memory integer? bytes
---@field quota number? the cgroup's limit, in CPUs
---@field governor string?

---experiment.json
---@class benchlua.Experiment
---@field format integer
---@field version string benchlua's
---@field name string
---@field started string ISO 8601, UTC
---@field seed integer
---@field plan benchlua.StoredPlan
---@field script benchlua.Script
---@field machine benchlua.Machine

---@class benchlua.LoadRecord
---@field mode "add"|"hold"
---@field target number percent, as are the rest
---@field own number?
---@field total number?
---@field achieved number?
---@field cpus string? where it acted

---@class benchlua.CollectorRecord
---@field samples integer
---@field restarts integer
---@field missed integer
---@field cpu number? seconds
---@field error string?
---@field notes string[]? what the machine lacks, and the like
---@field details table? plain data that is no number, such as the CPUs that threads were allowed

---@alias benchlua.Status "ok"|"failed"|"signaled"|"timeout"|"interrupted"|"not-started"

---A line of runs.jsonl. The measures are absent when the workload did not start.
---@class benchlua.Run
---@field run integer
---@field round integer
---@field params benchlua.Params
---@field dir string
---@field status benchlua.Status
---@field exit_code integer?
---@field signal integer?
---@field error string? why it is not ok, in words
---@field out_of_memory boolean? it ended by the kernel's kill for memory
---@field elapsed number? seconds of the budget that were spent when it ended
---@field host string? in a cluster's allocation
---@field cpus string? the CPU list it was confined to, if narrower than the machine's allowed ones
---@field remote boolean? the work ran on nodes, so the local tree is only a launcher
---@field wall number?
---@field user number?
---@field sys number?
---@field max_rss integer?
---@field minor_faults integer?
---@field major_faults integer?
---@field waits integer? voluntary context switches of the tree
---@field preemptions integer?
---@field load benchlua.LoadRecord?
---@field metrics table<string, number>
---@field collectors table<string, benchlua.CollectorRecord> by NAME or NODE/NAME
---@field warnings string[]

---A line of explain/runs.jsonl. `round` counts the times that the folder was explained.
---@class benchlua.ExtraRun : benchlua.Run
---@field purpose "stacks"|"alone"|"cpu"|"memory" sampled; or a control, alone or beside that load
---@field explains benchlua.Params

---state.json, written when the rounds end for good.
---@class benchlua.State
---@field ended ("runs"|"precision"|"budget"|"max_runs")? absent while runs are missing
---@field runs integer? how many had finished by then
---@field search table? what a search tried, and its finalists

---@class benchlua.Results
---@field dir string absolute, with no link in it
---@field experiment benchlua.Experiment
---@field runs benchlua.Run[]
---@field extra benchlua.ExtraRun[]
---@field profiles table? those that were read
---@field state benchlua.State
---@field lost integer? finished runs that runs.jsonl no longer holds
---@field torn_at integer? where in runs.jsonl a last line begins that was cut short
---@field notes string[] what reading had to pass over

---@class benchlua.Series
---@field columns string[] without `t` and `id`
---@field units table<string, string>
---@field rows table<string, number|string>[] each has `t`, and perhaps `id` (a string)
