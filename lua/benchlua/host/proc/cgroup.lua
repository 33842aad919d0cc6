-- The CPU and memory limits of this process's cgroup, v1 or v2.

local files = require "benchlua.base.files"

local cgroup = {}

local function lists(list, word) return ("," .. list .. ","):find("," .. word .. ",", 1, true) end

local function unescape(path)
  return (path:gsub("\\(%d%d%d)", function(octal) return string.char(tonumber(octal, 8)) end))
end

---A controller is in a v1 hierarchy if one names it, and else in the unified one.
local function own_path(membership, controller)
  for controllers, path in membership:gmatch "%d+:([^:\n]*):([^\n]*)" do
    if lists(controllers, controller) then return path, "cgroup" end
  end
  return ("\n" .. membership):match "\n0::([^\n]*)", "cgroup2"
end

---The folders of a process's cgroup and of the ancestors that it can see, innermost first.
---@param membership string /proc/PID/cgroup
---@param mountinfo string /proc/PID/mountinfo
---@param controller string
---@return string[]
function cgroup.folders(membership, mountinfo, controller)
  local path, wanted = own_path(membership, controller)
  if not path then return {} end
  for line in mountinfo:gmatch "[^\n]+" do
    local root, mount, kind, options = line:match "^%S+ %S+ %S+ (%S+) (%S+) .- %- (%S+) %S* (%S+)"
    if kind == wanted and (kind == "cgroup2" or lists(options, controller)) then
      -- A container often has only its own branch mounted.
      root = unescape(root):gsub("/$", "")
      if (path .. "/"):sub(1, #root + 1) == root .. "/" then
        local folders = { unescape(mount) }
        for name in path:sub(#root + 1):gmatch "[^/]+" do
          table.insert(folders, 1, folders[1] .. "/" .. name)
        end
        return folders
      end
    end
  end
  return {}
end

---@param text string v2's cpu.max, or v1's quota and period one after the other
---@return number? cpus nil if there is no limit
function cgroup.parse_quota(text)
  local quota, period = text:match "^(%d+)%s+([1-9]%d*)"
  return quota and tonumber(quota) / tonumber(period)
end

---@class benchlua.Throttling
---@field periods integer in which the group had work
---@field stopped integer those in which it ran out of quota
---@field seconds number held back, summed over the CPUs

---@param text string cpu.stat
---@return benchlua.Throttling?
function cgroup.parse_throttling(text)
  local micro, nano = text:match "throttled_usec (%d+)", text:match "throttled_time (%d+)"
  if not micro and not nano then return nil end
  return {
    periods = tonumber(text:match "nr_periods (%d+)"),
    stopped = tonumber(text:match "nr_throttled (%d+)"),
    seconds = micro and tonumber(micro) / 1e6 or tonumber(nano) / 1e9,
  }
end

local function read(path) return files.read(path) or "" end

---@param controller string
---@return string[] # this process's folders, innermost first
function cgroup.own_folders(controller)
  return cgroup.folders(read "/proc/self/cgroup", read "/proc/self/mountinfo", controller)
end

---The tightest CPU limit over this process's cgroup and its ancestors.
---@param folders string[]? default: this process's
---@return number? cpus
---@return string? folder of the cgroup that sets it
function cgroup.quota(folders)
  local least, where
  for _, folder in ipairs(folders or cgroup.own_folders "cpu") do
    local quota = cgroup.parse_quota(
      files.read(folder .. "/cpu.max")
        or read(folder .. "/cpu.cfs_quota_us") .. read(folder .. "/cpu.cfs_period_us")
    )
    if quota and quota < (least or math.huge) then
      least, where = quota, folder
    end
  end
  return least, where
end

---The CPUs that a process here could pin itself to, whatever it has inherited.
---@return string? # such as "0-3,8"
function cgroup.reachable_cpus()
  for _, folder in ipairs(cgroup.own_folders "cpuset") do
    local list = read(folder .. "/cpuset.cpus.effective")
      .. read(folder .. "/cpuset.effective_cpus")
    if list:find "%d" then return list:match "%S+" end
  end
  return read("/sys/devices/system/cpu/online"):match "%S+"
end

---Seconds for which the CPU quota has held its cgroup back so far; nil if there is no limit.
---@return number?
function cgroup.throttled()
  local _, folder = cgroup.quota()
  local throttling = folder and cgroup.parse_throttling(read(folder .. "/cpu.stat"))
  return throttling and throttling.seconds
end

---For v2 and v1: the files of the limits and of the use, and what precedes memory.stat's keys.
local MEMORY_FILES = {
  { "/memory.max", "/memory.current", "" },
  { "/memory.high", "/memory.current", "" },
  { "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_" },
}

---Bytes that are left under the tightest memory limit. Cached files count as free.
---@param folders string[]? default: this process's
---@return integer? # nil if there is no limit
function cgroup.free_memory(folders)
  local least
  for _, folder in ipairs(folders or cgroup.own_folders "memory") do
    local counts = "\n" .. read(folder .. "/memory.stat")
    for _, names in ipairs(MEMORY_FILES) do
      local limit, used = tonumber(read(folder .. names[1])), tonumber(read(folder .. names[2]))
      if limit and used then
        for cached in counts:gmatch("\n" .. names[3] .. "i?n?active_file (%d+)") do
          used = used - tonumber(cached)
        end
        least = math.min(least or math.maxinteger, math.max(0, limit - math.max(0, used)))
      end
    end
  end
  return least
end

return cgroup
