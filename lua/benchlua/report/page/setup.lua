-- How the results came about: the machine, the plan, the script, and the command to repeat it.

local cpulist = require "benchlua.base.cpulist"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local reader = require "benchlua.store.reader"
local secrets = require "benchlua.base.secrets"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local setup = {}

local LONGEST_FACT, LONGEST_SCRIPT = 2000, 40000

local SETUP = [[
<div class="pair"><div><h3>Machine</h3>$</div><div><h3>Experiment</h3>$</div></div>
$
$]]

---The recorded folder is taken now, and the seed is given anew.
local DROPPED = { ["--out"] = true, ["--seed"] = true }

---The values are not stored, as they may be secrets.
local function variables_note(variables)
  local function listed(was_set, sentence)
    local names = tables.filter(
      tables.keys(variables),
      function(it) return variables[it] == was_set end
    )
    return names[1] and sentence:format(text.line(table.concat(names, ", "))) or ""
  end
  return listed(true, "# It read these variables, so set them as they were: %s\n")
    .. listed(false, "# It looked for these, which were not set: %s\n")
end

local function repeat_command(experiment)
  local script, words, index = experiment.script, { "benchlua" }, 1
  while script.args[index] and script.args[index] ~= "--" do
    local word = script.args[index]
    if not DROPPED[word:match "^[^=]*"] then words[#words + 1] = word end
    index = index + (DROPPED[word] and 2 or 1)
  end
  tables.append(words, not experiment.watched and { "--seed", experiment.seed } or {})
  table.move(script.args, index, #script.args, #words + 1, words)
  local added = experiment.extensions and "\n# `benchlua resume` then added points or runs." or ""
  local line = text.command(words)
  local masks = line:find(secrets.MASK, 1, true) and "# Put your secrets in place of ***.\n" or ""
  local notes = variables_note(script.variables or {}) .. masks
  return ("%scd %s\n%s%s"):format(notes, text.shell_word(script.cwd), line, added)
end

local function facts(rows)
  local items = tables.map(rows, function(row)
    if not row[2] or row[2] == "" then return nil end
    return html.fill("<dt>$</dt><dd>$</dd>", row[1], html.shorten(row[2], LONGEST_FACT))
  end)
  return html.fill('<dl class="facts">$</dl>', items)
end

local function machine_facts(machine)
  local allowed = ("%d (%s)"):format(#machine.cpus, cpulist.format(machine.cpus))
  local narrowed = machine.online and machine.online > #machine.cpus
  return facts {
    { "Host", machine.host },
    { "Processor", machine.cpu_model },
    { "Allowed CPUs", narrowed and ("%s of %d"):format(allowed, machine.online) or allowed },
    { "Cores", machine.cores },
    { "Sockets", machine.sockets },
    { "CPU quota", machine.quota and format.number(machine.quota) .. " CPUs" },
    { "Governor", machine.governor },
    { "Memory", machine.memory and format.bytes(machine.memory) },
    { "Kernel", machine.kernel },
  }
end

local function check_of(plan)
  if plan.same_output then return "the same " .. (plan.same_output.file or "output") end
  return plan.check == true and "a function" or plan.check and text.command(plan.check)
end

local function plan_facts(summary, experiment)
  local plan, server = experiment.plan, experiment.plan.server or {}
  return facts {
    {
      "Objective",
      not experiment.watched and summary.objective.direction .. " " .. summary.objective.name,
    },
    { "Measured", (summary.ending:gsub("%.$", "")) },
    { "Left out", table.concat(plan.left_out or {}, ". ") },
    {
      "Server",
      server.command and text.command(server.command) or server.pid and "process " .. server.pid,
    },
    { "Build", plan.build and text.command(plan.build) },
    { "Check", check_of(plan) },
    {
      plan.restart_axes and "Warm-up runs after each start" or "Warm-up rounds",
      plan.warmup ~= 0 and plan.warmup,
    },
    { "Timeout", plan.timeout and format.time(plan.timeout) },
    { "Collectors", table.concat(plan.collectors or {}, ", ") },
    { "Variables set", table.concat(plan.env or {}, ", ") },
    { "Seed", not experiment.watched and experiment.seed },
    { "Script", experiment.script.args[1] ~= "run" and experiment.script.path }, -- `run` has none
    { "benchlua", experiment.version },
  }
end

local function script_copy(results)
  local source, name = reader.script(results), results.experiment.script.copy
  if not source then return html.note("The copy of the script, %s, is missing.", name) end
  local shown = html.shorten(source:gsub("\r\n", "\n"), LONGEST_SCRIPT)
  return html.fill(
    "<details open><summary>The script <small>$</small></summary>$</details>",
    html.file(name),
    html.pre(shown)
  )
end

---@param view benchlua.View
---@return benchlua.Content
function setup.render(view)
  local experiment = view.results.experiment
  return html.fill(
    SETUP,
    machine_facts(experiment.machine),
    plan_facts(view.summary, experiment),
    html.command("To repeat it", repeat_command(experiment)),
    not experiment.watched and script_copy(view.results)
  )
end

return setup
