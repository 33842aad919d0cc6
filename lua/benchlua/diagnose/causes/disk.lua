-- Threads are blocked on I/O. Storage that is reached through a socket reads as `waiting` instead.

local format = require "benchlua.base.format"
local neighbors = require "benchlua.diagnose.neighbors"
local peers = require "benchlua.diagnose.timesheet.peers"
local phrases = require "benchlua.diagnose.phrases"
local weights = require "benchlua.diagnose.stacks.weights"

---A worker that does nothing but sync waits for storage this share of the time. For the rest it
---runs in the kernel, or waits for its CPU.
local OFTEN = 0.3

---Fewer bytes a second are not worth a mention.
local SOME_TRAFFIC = 1024

---While one worker waits for the disk, the others may wait for that worker.
local function holds_up_others(sheet)
  return sheet.workers and sheet.workers >= peers.MORE and sheet.threads.disk >= OFTEN
end

---Of the time that threads run in system calls, the share in calls that also wait for storage.
local function in_its_calls(tally)
  local waits_in = weights.by(tally.charges.disk.waits, function(stack) return stack.call end)
  local by_call = weights.by(tally.work, function(stack) return stack.call end)
  return weights.share(by_call, function(call) return waits_in[call] end)
end

---The kernel does the I/O in the program's calls, and in its own threads, which look like a little
---other load. Both are booked as storage, unless they cost more than the wait for it.
local function kernel_work(account)
  local sheet, shares = account.sheet, account.shares
  local is_main = (shares.disk or 0) > math.max(shares.kernel or 0, shares.neighbor or 0)
  if not (is_main and sheet.tally and sheet.tally.charges.disk) then return nil end
  return {
    kernel = in_its_calls(sheet.tally),
    neighbor = sheet.others < neighbors.FEW_CPUS and 1 or 0,
  }
end

---@type benchlua.CauseFile
return {
  waits = { "disk" },
  takes = function(account)
    return holds_up_others(account.sheet) and { lock = 1, other = 1 } or kernel_work(account)
  end,
  is_local = true,
  is_common = true,
  blames = "waiters",

  label = "storage",
  meaning = "Threads wait for storage.",
  because = "they wait for storage",
  evidence = function(found)
    local sheet = found.sheet
    local traffic = sheet.traffic >= SOME_TRAFFIC
      and (", which moves %s/s"):format(format.bytes(sheet.traffic))
    return ("%s wait for storage%s"):format(phrases.threads(sheet.threads.disk), traffic or "")
  end,
  advice = "Use faster storage, fewer syncs or larger requests.",
  server = {
    limit = "the server's storage",
    because = "the server waits for storage",
    evidence = function(found)
      return ("the server's workers wait for storage%s %s of the time, and it uses only %s"):format(
        holds_up_others(found.sheet) and ", or for one that does," or "",
        phrases.share(found, "disk"),
        phrases.usage(found.sheet)
      )
    end,
    advice = "Use faster storage, or let the server sync less often or for more requests at once.",
  },
  client = {
    limit = "the client's storage",
    because = "the client is the limit, as it waits for storage",
    evidence = function(found)
      return ("the client waits for storage %s of the time, %s"):format(
        phrases.share(found, "disk"),
        phrases.while_the_server_idles(found.sheet)
      )
    end,
    advice = phrases.NOTHING_OF_THE_SERVER .. "Let the client read and write less, or from memory.",
  },
}
