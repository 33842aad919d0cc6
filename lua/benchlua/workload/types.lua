---@meta
-- What a run measures. run/ and collect/ know a workload by this alone. Never loaded.

---One object serves all the runs of an experiment, in turn: `prepare`, `start`, `wait` until it has
---ended, `usage`, `finish`.
---@class benchlua.Workload
---@field prepare fun(self, launch: benchlua.Launch, params: benchlua.Params): benchlua.Scope[]
---@field start fun(self)
---@field wait fun(self, deadline: number?): boolean whether it has ended; an interrupt wakes it
---@field stop fun(self) ends it early, and waits for that
---@field usage fun(self): benchlua.Usage as far as it is known
---@field finish fun(self, run: benchlua.Run) waits for all of it to be gone, and fills in the run
---@field close fun(self) after the last run

---@alias benchlua.Usage {started: number?, wall: number?, user: number?, sys: number?}

---Processes and CPUs of a workload, which collectors observe as one.
---@class benchlua.Scope
---@field run {cpus: integer[]?, pid: integer?, find: function?} added to the collectors' `self.run`
---@field name string? a folder for its files, and a prefix for its metrics
---@field takes (fun(collector: benchlua.Collector): any)? default: every collector
---@field relay (fun(lanes: benchlua.Lane[], run: table): benchlua.RunningLane)? to other machines

---Each kind may build on the workload that the kinds before it made, or replace it.
---@class benchlua.WorkloadKind
---@field new fun(plan: benchlua.Plan, inner: benchlua.Workload): benchlua.Workload
---@field check fun(plan: benchlua.Plan, invocation: benchlua.Invocation)? raises on a bad plan
