---@meta
-- summary.json; docs/results.md describes it for users. Never loaded.
-- What cannot be known is absent.

---@alias benchlua.Interval {[1]: number, [2]: number}

---@class benchlua.Bottleneck
---@field kind string
---@field evidence string measured numbers, as a clause: "the program keeps 1.97 of its 2 CPUs busy"
---@field advice string one or two sentences
---@field limit string the kind in words, to follow "the limit is": "CPU", "a lock"
---@field second {kind: string, limit: string, evidence: string}?
---@field measures table<string, number>? the numbers that the rules saw

---Shares of all threads' time, which add up to 1.
---@class benchlua.TimeShares
---@field running number in their own code
---@field kernel number
---@field queued number waiting for a CPU
---@field disk number
---@field futex number
---@field asleep number

---@class benchlua.Point
---@field params benchlua.Params
---@field name string? from the field `point_name`
---@field n integer runs that are ok and have the objective
---@field failed integer
---@field values number[] the objective of each of the `n`, in the order run
---@field median number?
---@field ci benchlua.Interval?
---@field median_run integer? the number of the run nearest to the median
---@field speedup number? against the smallest count; with no scale axis, against the first point
---@field speedup_ci benchlua.Interval?
---@field efficiency number?
---@field cpus_used number?
---@field max_rss number?
---@field load number? percent achieved
---@field metrics table<string, number> medians
---@field time benchlua.TimeShares?
---@field bottleneck benchlua.Bottleneck?
---@field nodes benchlua.NodeSummary[]?
---@field account table<string, number>? cause -> share of count × wall, with `work` and `other`
---@field cause string? the account in a word

---@class benchlua.NodeSummary
---@field name string
---@field cpus_used number?
---@field time benchlua.TimeShares?
---@field lag string? why this node holds the others back

---@class benchlua.Usl
---@field sigma number
---@field kappa number
---@field lambda number throughput: the objective if maximized, else its inverse
---@field peak number?
---@field words string? always there in a summary

---@class benchlua.Scaling
---@field params benchlua.Params the other axes
---@field baseline number?
---@field best number?
---@field recommended number?
---@field beside number[]? counts of 0 or less: they often mean "all", and are not on the curve
---@field usl benchlua.Usl?
---@field why benchlua.Why?

---The verdict on one combination of the other axes, or on the whole if there is no scale axis.
---@class benchlua.Answer
---@field params benchlua.Params the other axes
---@field point integer? index in `points` of the one that it recommends
---@field headline string "Use 2 threads: 1.95× faster than 1.", and then any setbacks
---@field limit string? "At 2 threads the limit is CPU: the program keeps …"
---@field aside string? what of `limit` is worth saying beside `why`
---@field why benchlua.Why? with no scale axis
---@field caveats string[] provisional, too close to tell, still gaining

---@class benchlua.Warning
---@field kind string
---@field text string what was seen, and what to do

---@class benchlua.Summary
---@field name string
---@field objective benchlua.Objective
---@field scale string?
---@field rounds integer
---@field ended string? as in state.json; absent if the experiment is unfinished
---@field ending string the rounds and what ended them, as a sentence
---@field provisional boolean
---@field points benchlua.Point[] the scale axis varies fastest
---@field scaling benchlua.Scaling[]
---@field answers benchlua.Answer[]
---@field warnings benchlua.Warning[]
