---@meta benchlua.core
-- Declarations of the C core (core/bind/), for editors and the type checker. Never loaded.
-- Times are seconds; deadlines are on the clock of `now`, and nil means none.
-- Misuse raises. An OS failure returns nil, a message and errno.

---@class benchlua.core
---@field pid integer
---@field uid integer the effective user id
---@field ticks_per_second integer the unit of the times in /proc
---@field page_size integer
---@field EACCES integer
---@field EAGAIN integer
---@field EEXIST integer
---@field EMFILE integer
---@field ENFILE integer
---@field ENOENT integer
---@field ENOMEM integer
---@field EPERM integer
---@field EPIPE integer
---@field EXDEV integer
---@field SIGINT integer
---@field SIGKILL integer
---@field SIGTERM integer
local core = {}

---The monotonic clock.
---@return number
function core.now() end

---CPU time of the calling thread.
---@return number
function core.thread_time() end

---CPU time of all the threads that a process has had. /proc rounds it to ticks.
---@param pid integer
---@return number? # nil if it is gone
function core.process_time(pid) end

---@param deadline number?
---@return boolean reached false when an interrupt woke it early
function core.sleep_until(deadline) end

---@return integer count interrupts that this thread has had
---@return integer signal the first one's number
function core.interrupts() end

---@return integer stops grows when benchlua was stopped and continued
---@return number suspended seconds for which the machine has been suspended
function core.pauses() end

---Like pcall, but the code is broken off with an error, which it cannot catch for good, as soon
---as the count of interrupts reaches `threshold`. With 0 it never is.
---@param threshold integer
---@param action function
---@return boolean ok, any ...
function core.pcall(threshold, action, ...) end

---Closes the state, waits for everything that was started to be stopped, and exits.
---@param status integer
function core.exit(status) end

---A compiled-in file. Modules are bytecode; collectors, templates and the rest are as written.
---@param path string as under lua/, or "collectors/NAME.lua"
---@return string?
function core.embedded(path) end

---@return string[]
function core.embedded_paths() end

---The ids of the CPUs that benchlua may use.
---@return integer[]
function core.cpus() end

---Keeps the calling thread, and what it starts from now on, to these CPUs.
---@param cpus integer[]
---@return boolean?, string?, integer?
function core.pin(cpus) end

---Each list has the CPUs of each such part of the whole machine, as "0-3,8".
---@class benchlua.Topology
---@field sockets string[]
---@field numa string[]
---@field caches string[] those of the last level
---@field cores string[]
---@field cache_size integer? bytes of one of `caches`

---@return benchlua.Topology?, string?
function core.topology() end

---@param x number
---@return number
function core.erfc(x) end

---@class benchlua.User
---@field name string
---@field home string
---@field uid integer
---@field gid integer
---@field groups integer[]

---@param name_or_id string|integer
---@return benchlua.User?
function core.user(name_or_id) end

---A process and its descendants, parents first. Empty if it is gone.
---@param pid integer
---@return integer[]
function core.pids(pid) end

---@class benchlua.Conditions
---@field stdin file*? each stream is /dev/null unless given
---@field stdout file*?
---@field stderr file*?
---@field grace number?
---@field timeout number?
---@field cpus integer[]?
---@field user benchlua.User?
---@field announce boolean? report the start, too
---@field linger boolean? leave what the command leaves running until `stop`
---@field terminate boolean? begin a stop with SIGTERM
---@field trim benchlua.Trim?

---@class benchlua.Order : benchlua.Conditions
---@field argv string[]
---@field variables string[] "NAME=value", over benchlua's own environment
---@field folder string

---@class benchlua.Report
---@field done boolean nothing of the tree is left
---@field error string? why the command did not start
---@field errno integer?
---@field step ("fork"|"streams"|"cpus"|"user"|"cwd"|"exec")? where
---@field pid integer?
---@field started number?
---@field timed_out boolean?
---@field stopped boolean?
---@field survivors integer? processes that SIGKILL did not end
---@field wall number? this and the rest are set once the main process has ended
---@field exit_code integer?
---@field signal integer?
---@field signal_name string? "SEGV"
---@field user number?
---@field sys number?
---@field max_rss integer?
---@field minor_faults integer?
---@field major_faults integer?
---@field waits integer? voluntary context switches
---@field preemptions integer? involuntary ones
---@field leftovers integer?

---@class benchlua.Supervisor
local Supervisor = {}

---@param order benchlua.Order
---@return boolean?, string?
function Supervisor:start(order) end

---@param deadline number?
---@return benchlua.Report|false|nil # false if there is none yet, nil if the supervisor is gone
function Supervisor:next(deadline) end

---Begins the stopping sequence, and returns at once.
function Supervisor:stop() end

---Skips to SIGKILL.
function Supervisor:kill() end

---Stops what still runs, and waits for it.
function Supervisor:close() end

---@return benchlua.Supervisor?
---@return integer|string pid_or_message
function core.supervisor() end

---@class benchlua.Thread
local Thread = {}

function Thread:interrupt() end

---@return integer mark what the thread last gave to `core.mark`
---@return number? cpu_time
function Thread:progress() end

---@return string? error what the thread raised
function Thread:join() end

---Abandons the thread, unless it was joined.
function Thread:close() end

---Calls `require(module)(socket)` on a new thread with a new Lua state.
---@param module string
---@param socket file*
---@return benchlua.Thread?, string?
function core.thread(module, socket) end

---@param mark integer
function core.mark(mark) end

---@class benchlua.CpuBurner
local CpuBurner = {}

---@param share number from 0 to 1
function CpuBurner:set(share) end

---@return number # CPU time used so far
function CpuBurner:time() end

---@return integer # bytes read and written so far
function CpuBurner:moved() end

---Of the whole CPU, as of the last cycle's end. Both stay 0 without a gauge.
---@return number busy seconds
---@return number span the seconds that this covers
function CpuBurner:totals() end

function CpuBurner:close() end

---@param cpu integer
---@param period number? a fixed cycle; without it, short random ones
---@param nice integer?
---@param buffer_size integer? bytes to stream through; without it, the thread computes
---@param gauge benchlua.GaugeSource? with it, the share is that of all the CPU's tasks together
---@return benchlua.CpuBurner?, string?, integer?
function core.burner(cpu, period, nice, buffer_size, gauge) end

---@class benchlua.Event
---@field type integer `type` and `config` as in perf_event_open(2)
---@field config integer
---@field pid integer? 0 is this thread; without it, everything on `cpu`
---@field cpu integer?
---@field children boolean? count only the programs that `pid` starts from now on
---@field user_only boolean?

---@param event benchlua.Event
---@return file*?, string?, integer?
function core.counter(event) end

---@param counter file*
---@return integer value, number time_enabled, number time_running
function core.count(counter) end

---@param path string
---@return number? # the bytes that a user may still write on its disk, if the disk says
function core.free_space(path) end

---Whether its file system can free a part of a file.
---@param file file*
---@return boolean
function core.can_trim(file) end

---@param path string
---@return string? # changes whenever the file does; nil unless it is a regular file
function core.stamp(path) end

---Adds bytes to a checksum, which tells files apart and is no seal.
---@param bytes string
---@param digest integer
---@return integer
function core.digest(bytes, digest) end

---This and the next four take absolute paths, and follow no link in any part of them.
---@param path string
---@param mode ("r"|"w"|"a"|"r+"|"w+"|"a+")?
---@param permissions integer? for the file, new or old
---@return file*?, string?, integer?
function core.open(path, mode, permissions) end

---@param path string
---@param mode integer?
---@param owner integer?
---@return boolean?, string?, integer?
function core.mkdir(path, mode, owner) end

---@param path string a folder
---@param mode integer
---@return boolean?, string?, integer?
function core.chmod(path, mode) end

---Makes these functions fail under `folder` in every thread, once `witness` is gone or replaced.
---@param folder string? nil ends the guard
---@param witness string? a file that the caller keeps open
---@return boolean?, string?, integer?
function core.guard(folder, witness) end

---@param from string
---@param to string
---@return boolean?, string?, integer?
function core.rename(from, to) end

---@param path string a file or an empty folder
---@return boolean?, string?, integer?
function core.remove(path) end

---@param path string
---@return string?, string?, integer?
function core.realpath(path) end

---@param file file*
---@return boolean?, string?
function core.sync(file) end

---Takes a lock that lasts until the file is closed, without waiting for it.
---@param file file*
---@return boolean?, string?, integer?
function core.lock(file) end

---@param file file*
---@param size integer
---@return boolean?, string?
function core.truncate(file, size) end

---@param file file*
---@return boolean
function core.is_terminal(file) end

---The whole of an open file, read afresh.
---@param file file*
---@return string?, string?
function core.reread(file) end

---The integers that follow the word `label` on its line, set apart by blanks, ":" or "=".
---@param text string
---@param label string? without it, those at `from`
---@param from integer? where to begin
---@return integer ... nil if there are none
function core.scan(text, label, from) end

---The values of `keys` in `row`, each after a comma.
---@param row any
---@param keys string[]
---@return string? # nil unless all of the row is there, as finite numbers and plain words
function core.cells(row, keys) end

---Splits the CSV record that begins at `from`. A cell goes into `numbers` if it is a number below
---1e100, or else into `texts` with its quotes. The other list gets false; both do if it is empty.
---@param text string
---@param from integer
---@param texts (string|false)[]
---@param numbers (number|false)[]
---@param width integer? fill exactly this many places. Without it, every cell is taken as text.
---@param verbatim integer? a column that is text even where it looks like a number
---@return integer? # where the next record begins; nil if no newline ends this one
function core.split(text, from, texts, numbers, width, verbatim) end

---Write to the ends as to any file, and read with `receive`.
---@return file*, file*
function core.socketpair() end

---@return file* reading, file* writing
function core.pipe() end

---An empty file that needs no disk, as /tmp may be full or read-only.
---@return file*
function core.memory_file() end

---@param file file*
---@param deadline number?
---@return string|false|nil # what has arrived; false if nothing has, nil at the end
function core.receive(file, deadline) end

---@class benchlua.CoreSampler
local Sampler = {}

---Has the threads caught at `time`, and returns at once.
---@param tasks userdata[] from `sampler_task`
---@param time number
---@return boolean?, string?
function Sampler:order(tasks, time) end

---Whether the order is complete, but for threads that blocked before they could stop.
---Call it only once its time has come.
---@return boolean? ready nil on failure
---@return any disturbed how many times a program may have noticed a sample; or the message
function Sampler:ready() end

---Unwinds one thread of the order. "same" is in the wait that it was in, "late" has not stopped,
---and "held" is still in the hands of an earlier order.
---@param index integer
---@param space userdata its process's, from `sampler_space`
---@return "running"|"blocked"|"same"|"gone"|"late"|"held" seen
---@return table? snapshot for the first two; its `sites` are 4-byte ids, innermost first
function Sampler:snapshot(index, space) end

---@param site integer
---@return table # its file, address and symbol; and as a list its functions, outermost first
function Sampler:describe(site) end

---@return number seconds that its own threads have used
---@return number busiest the most that one of them has
function Sampler:cpu_time() end

---@return integer disturbed as from `ready`
function Sampler:close() end

---@param source benchlua.StackSource
---@return benchlua.CoreSampler?, string?
function core.sampler(source) end

---@param pid integer
---@param tid integer
---@param keep_files boolean? in /proc, which makes a snapshot cheaper
---@return any task with `close`, and `caution(bits)` for ptrace; nil if the thread is gone
function core.sampler_task(pid, tid, keep_files) end

---@return any space with `close`: what is known of one process's mappings
function core.sampler_space() end

---@param source benchlua.StackSource
---@return string? # "processor", or the error of a call that it needs; nil if it can work
function core.sampler_obstacle(source) end

---@param number integer of a system call
---@return string? # nil if it is rare, or the processor is not known
function core.call_name(number) end

---Opens a regular file to read, and follows no link.
---@param folder file* which keeps a container's /tmp in reach after its processes have ended
---@param name string
---@return file*? file
---@return any facts its `size`, `modification` and `uid`; or the message
function core.open_map(folder, name) end

---@param symbol string
---@return string? # nil unless it is C++, and libstdc++ is installed
function core.demangle(symbol) end

return core
