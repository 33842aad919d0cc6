---@meta
-- The interface of a workload, which is all that run/ and collect/ know of one. This file is never
-- loaded.

---One object serves all the runs of an experiment, in turn: `prepare`, `start`, `wait` until it has
---ended, `usage`, `finish`.
---@class benchlua.Workload
---@field bring_up (fun(self, trial: benchlua.Attempt): boolean, string?)? starts what outlives a
---run, before the run's hooks. It returns whether it was just started, and any failure.
---@field prepare fun(self, launch, params, context: benchlua.RunContext): benchlua.Scope[]
---@field start fun(self)
---@field wait fun(self, deadline: number?): boolean whether it has ended; an interrupt wakes it
---@field stop fun(self) ends it early, and waits for that
---@field usage fun(self): benchlua.Usage as far as it is known
---@field finish fun(self, run: benchlua.Run) waits for all of it to be gone, and fills in the run.
---If it sets `is_discarded`, the run is made again in its place.
---@field close fun(self) after the last run
---@field is_unique boolean? no run of it can be done again, so one is kept even after a pause

---@class benchlua.RunContext
---@field trial benchlua.Attempt
---@field streams benchlua.Output
---@field about table what `self.run` has for every collector

---@class benchlua.Usage
---@field started number?
---@field wall number?
---@field user number?
---@field sys number?
---@field beside number? CPU time that the workload's other scopes used on the CPUs of this one

---Processes and CPUs of a workload, which collectors observe as one.
---@class benchlua.Scope
---@field run {cpus: integer[]?, pid: integer?, find: function?, side: string?} joins `self.run`
---@field name string? a folder for its files, and a prefix for its metrics
---@field takes (fun(collector: benchlua.Collector): any)? default: every collector
---@field has_work (fun(programs: string[]): any)? for a scope on other machines: whether these
---local programs have sent the work there
---@field usage (fun(): benchlua.Usage)? where that differs from the workload's
---@field relay (fun(groups: benchlua.CollectorGroup[], run: table): benchlua.RunningGroup)? runs
---its collectors in another process, or on other machines

---Each kind may replace the workload that the kinds before it made, or build on it with wrap.lua.
---@class benchlua.WorkloadKind
---@field new fun(plan: benchlua.Plan, inner: benchlua.Workload): benchlua.Workload
---@field fields table<string, benchlua.Checker>? those that it adds to an experiment
---@field stored (fun(plan: benchlua.Plan): table)? what experiment.json keeps of them
---@field describe (fun(plan, params): string?, string?)? a label and its text, for --dry-run
---@field check fun(plan: benchlua.Plan)? raises on a bad plan

---@class benchlua.Scheduler
---@field launcher benchlua.Launcher its own
---@field allocation fun(): "here"|"elsewhere"|nil where the CPUs that it has granted are
---@field slots fun(ranks: integer): table<string, string> variables that give Open MPI room there
