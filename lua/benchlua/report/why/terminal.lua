-- A `why` for the terminal: the question, the account with a bar for each row, and the advice.

local clauses = require "benchlua.report.why.clauses"
local files = require "benchlua.base.files"
local layout = require "benchlua.report.layout"
local tables = require "benchlua.base.tables"

local explanation = {}

local BAR_WIDTH = 12
local OF_WORKERS = " The server's workers spend their time like this:"

---A row with a smaller share is within the noise of an account, and is shown as at most 3%.
local SMALL = 0.035

---A longer path is shown without its folders.
local LONGEST_PATH = 40

local function account_lines(rows)
  local label_width, bar_width, lines = 0, 0, {}
  for _, row in ipairs(rows) do
    label_width = math.max(label_width, #row.label)
    bar_width = math.max(bar_width, layout.width(layout.bar(row.share, BAR_WIDTH)))
  end
  for index, row in ipairs(rows) do
    local bar = layout.bar(row.share, BAR_WIDTH)
    local start = ("  %-" .. label_width .. "s %3.0f%%  %s"):format(row.label, 100 * row.share, bar)
    local indent = (" "):rep(label_width + bar_width + 11)
    local line = row.detail and start .. indent:sub(layout.width(start) + 1) .. row.detail or start
    lines[index] = layout.paragraph(line, { indent = indent })
  end
  return table.concat(lines)
end

---Whether its rows say more than that all the time is work.
---@param why benchlua.Why
---@return any
function explanation.has_account(why)
  return why.rows[2] or why.rows[1] and (why.rows[1].detail or why.evidence)
end

---"The line to change is locks.c:14, in update_index."
---@param why benchlua.Why
---@param home string the folder in which benchlua was started
---@return string?
function explanation.line_to_change(why, home)
  local place, is_work = why.place, why.is_work
  if not place or clauses.is_nameless(place) and not place.caller then return nil end
  if not (place.file and place.line) then
    local opening = is_work and "The busiest code is " or "The code to look at is "
    return opening .. clauses.place(place) .. "."
  end
  local path = files.from(place.file --[[@as string]], home)
  return ("%s is %s:%d, in %s."):format(
    is_work and "The busiest line" or "The line to change",
    #path <= LONGEST_PATH and path or path:match "[^/]*$",
    place.line,
    place.name
  )
end

local function add_account(sheet, why)
  local function lines(keep)
    local shown = tables.merge(why, { rows = tables.filter(why.rows, keep) })
    local heading = why.evidence and why.evidence .. (shown.rows[1] and OF_WORKERS or "")
    return (heading and sheet:paragraph(heading) or "")
      .. (explanation.has_account(shown) and account_lines(shown.rows) or "")
  end
  local function is_main(row) return row == why.rows[1] or row.cause == why.cause end
  sheet:add(
    "",
    { lines(is_main), sheet.ANSWER },
    { lines(function(row) return is_main(row) or row.share >= SMALL end), sheet.CONTEXT },
    { lines(function() return true end), sheet.CLUTTER }
  )
end

---@param sheet benchlua.Sheet
---@param why benchlua.Why
---@param home string
function explanation.add(sheet, why, home)
  sheet:state(why.text, 2, "bold")
  add_account(sheet, why)
  sheet:state(explanation.line_to_change(why, home), 1, "bold")
  sheet:say(why.advice, sheet.ANSWER)
  if why.is_doubtful then
    sheet:state(why.missing, 1, "yellow")
  else
    sheet:say(why.missing, why.stacks and sheet.ANSWER or sheet.CONTEXT, "yellow")
  end
end

return explanation
