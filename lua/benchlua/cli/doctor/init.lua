-- `benchlua doctor`: what can be measured on this machine, and what will add noise.

local abilities = require "benchlua.cli.doctor.abilities"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local machine = require "benchlua.host.proc.machine"
local noise = require "benchlua.cli.doctor.noise"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

---@class benchlua.Diagnosis
---@field name string?
---@field status "yes"|"partly"|"no"|"quiet"|"noisy"|"unknown"
---@field detail string
---@field user string? what the user can do
---@field admin string? what their administrator can do

---@alias benchlua.Check {name: string, look: fun(here: benchlua.Machine): benchlua.Diagnosis}

local doctor = {
  summary = "Show what can be measured here, and what will add noise.",
  examples = { "benchlua doctor", "srun --exclusive benchlua doctor --json > node.json" },
}

local SECTIONS = {
  { key = "measures", title = "What can be measured", checks = abilities.CHECKS },
  { key = "noise", title = "What adds noise", checks = noise.CHECKS },
}

local LINE = "  %-9s%-8s"

---@param command table
function doctor.define(command) command:flag("--json", "Print the findings as JSON.") end

---One check that breaks on an odd machine must not cost the user the others.
local function examine(check, here)
  local ok, finding = pcall(check.look, here)
  if not ok then finding = { status = "unknown", detail = "the check failed: " .. finding } end
  return tables.merge(finding, { name = check.name, detail = text.sentence(finding.detail) })
end

local function entry(finding)
  local words = { finding.detail }
  words[#words + 1] = finding.user and "You can " .. finding.user .. "."
  words[#words + 1] = finding.admin and "An administrator can " .. finding.admin .. "."
  local line = LINE:format(finding.name, finding.status) .. text.line(table.concat(words, " "))
  return screen.wrap(line, LINE:format("", ""))
end

local function heading(here)
  local parts = { "Linux " .. (here.kernel or "of an unknown version") }
  parts[#parts + 1] = ("%d of %s allowed"):format(
    #here.cpus,
    text.count(here.online or #here.cpus, "CPU")
  )
  parts[#parts + 1] = here.memory and format.bytes(here.memory)
  return screen.wrap(text.line((here.host or "here") .. ": " .. table.concat(parts, ", ")), "  ")
end

---@param options table
---@return integer status
function doctor.run(options)
  local here = machine.describe()
  local report, lines = { machine = here }, { heading(here) }
  for _, section in ipairs(SECTIONS) do
    local findings = tables.map(section.checks, function(check) return examine(check, here) end)
    report[section.key], lines[#lines + 1] = findings, section.title
    tables.append(lines, tables.map(findings, entry))
  end
  screen.print((options.json and json.encode(report, true) or table.concat(lines, "\n")) .. "\n")
  return 0
end

return doctor
