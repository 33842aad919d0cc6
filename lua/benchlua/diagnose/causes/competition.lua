-- A server and its client queue for the CPUs that they share.

local cpulist = require "benchlua.base.cpulist"
local phrases = require "benchlua.diagnose.phrases"
local placement = require "benchlua.model.placement"
local tables = require "benchlua.base.tables"

---The machine's cores that it may use, each a list of CPUs.
local function cores_of(machine)
  local is_allowed = tables.set(machine.cpus)
  local cores = tables.map(
    placement.parts(machine.topology and machine.topology.cores),
    function(core)
      local cpus = tables.filter(core, function(cpu) return is_allowed[cpu] end)
      return cpus[1] and cpus
    end
  )
  return cores[2] and cores or tables.map(machine.cpus, function(cpu) return { cpu } end)
end

---Divides the machine's cores between the sides, by what each uses. One CPU cannot be divided.
local function divide_cpus(sheet)
  local cores, lists = cores_of(sheet.scope.machine), { server = {}, client = {} }
  if #cores < 2 then return nil end
  local server, client = phrases.sides(sheet)
  local share = client.used / (client.used + server.used)
  local for_server = #cores - math.max(1, math.min(#cores - 1, math.ceil(share * #cores)))
  for index, core in ipairs(cores) do
    tables.append(lists[index <= for_server and "server" or "client"], core)
  end
  return {
    server = cpulist.format(cpulist.parse(lists.server)),
    client = cpulist.format(cpulist.parse(lists.client)),
  }
end

---@type benchlua.CauseFile
return {
  withholds = function(sheet) return sheet.competes and sheet.queued_behind.own or nil end,
  side = "both",

  label = "wait for a CPU",
  meaning = "A server's workers wait for CPUs that they share with the client.",
  both = {
    limit = "the CPUs that server and client share",
    because = "server and client compete for the same CPUs",
    evidence = function(found)
      local server, client = phrases.sides(found.sheet)
      return ("the server uses %.2f CPUs and the client %.2f, and on average %.1f of their threads wait for CPU %s"):format(
        server.used,
        client.used,
        server.threads.queued + client.threads.queued,
        cpulist.format(server.shared)
      )
    end,
    advice = function(found)
      local cpus = divide_cpus(found.sheet)
      if not cpus then return "With one CPU they cannot be separated: use a larger machine." end
      return ('Separate them: give the server `cpus = "%s"`, and the experiment `cpus = "%s"`.'):format(
        cpus.server,
        cpus.client
      )
    end,
  },
  proposes = divide_cpus,
}
