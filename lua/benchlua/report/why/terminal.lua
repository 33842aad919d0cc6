-- A `why` for the terminal: the question, the account with a bar for each row, and the advice.

local layout = require "benchlua.report.layout"

local explanation = {}

local BAR_WIDTH = 12

local OF_WORKERS = " The server's workers spend their time like this:"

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

---@param why benchlua.Why
---@param options {colour: boolean?, folder: string?} the folder as the user would name it
---@return string
function explanation.render(why, options)
  local missing = why.missing and layout.with_folder(why.missing, options.folder)
  return layout.paragraph(why.text, { style = options.colour and "bold" or nil })
    .. (why.evidence and layout.paragraph(why.evidence .. (why.rows[1] and OF_WORKERS or "")) or "")
    .. (explanation.has_account(why) and account_lines(why.rows) or "")
    .. layout.paragraph(why.advice)
    .. (missing and layout.paragraph(missing, { style = options.colour and "yellow" or nil }) or "")
end

return explanation
