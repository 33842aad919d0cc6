-- Past jobs from a CSV file, whose two columns are the count and the seconds.

local cells = require "benchlua.app.predict.cells"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local printed_units = require "benchlua.base.printed_units"
local sheets = require "benchlua.app.predict.sheet"
local tables = require "benchlua.base.tables"

local jobs = {}

local COUNT_WORDS =
  tables.merge(tables.set_of "nodes cores cpus tasks gpus", tables.set(counts.NAMES))
local TIME_WORDS = tables.set_of "time runtime walltime wall elapsed duration"
local OTHER_MEASURES = tables.set_of "rate speed speedup throughput efficiency performance"
local SUMS = tables.set_of "total totals sum mean average"
local ABSENT = tables.set { "", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none" }

local function words_of(title)
  local words = {}
  for word in (title or ""):gmatch "[%a\128-\255]+" do
    words[#words + 1] = word
  end
  return words
end

local function word_in(title, set)
  return tables.find(words_of(title), function(word) return set[word] end)
end

---The seconds in the unit with which a title ends.
local function unit_of(title)
  if (title or ""):find "h%]?:mm?%f[^%w:]" then return 3600 end
  return printed_units.seconds(table.remove(words_of(title)) or "")
end

local function is_other_measure(title)
  local is_rate = title:find "/" or title:find "%f[%a]per%f[%A]"
  local is_cost = title:find "core.?h" or title:find "node.?h" or title:find "cpu.?h"
  if is_cost or word_in(title, OTHER_MEASURES) then return true end
  return is_rate and unit_of(title) and not word_in(title, TIME_WORDS)
end

local function is_time(title)
  return title and (word_in(title, TIME_WORDS) or unit_of(title)) and not is_other_measure(title)
end

local function names_axis(title, axis)
  local function noun(word) return (counts.NOUNS[word] or word):gsub("s$", "") end
  local function is_axis(word) return noun(word) == noun(axis:lower()) end
  return title == axis:lower() or tables.find(words_of(title), is_axis)
end

---@return integer count_column
---@return integer time_column
local function find_columns(sheet, axis, warn)
  local columns, titles = sheet.columns, sheet.titles or {}
  local times = tables.filter(columns, function(column) return is_time(titles[column]) end)
  local named = tables.find(
    columns,
    function(column) return not is_time(titles[column]) and names_axis(titles[column], axis) end
  )
  if not columns[3] then
    local is_swapped = named == columns[2] or not named and #times == 1 and times[1] == columns[1]
    return columns[is_swapped and 2 or 1], columns[is_swapped and 1 or 2]
  end
  if not (named and #times == 1 and titles[columns[#columns]]) then
    local wide = tables.find(sheet.rows, function(row) return (row[columns[3]] or "") ~= "" end)
    local cause = "line %d has more than two columns: keep only %s and the seconds, or give those "
      .. "the titles '%s' and 'seconds'"
    fault.raise(cause, assert(wide).line, axis, axis)
  end
  warn(
    "only the columns '%s' and '%s' are read, so all rows count as the same job",
    titles[named],
    titles[times[1]]
  )
  return assert(named), times[1]
end

local function check_titles(of_counts, of_times, axis)
  local other = not names_axis(of_counts, axis) and word_in(of_counts, COUNT_WORDS)
  if other then fault.raise("it counts %s, and not %s: ask for %s=N", other, axis, other) end
  if of_times and is_other_measure(of_times) then
    fault.raise("the column '%s' must hold the seconds that each job took", of_times)
  end
end

---As a count, 1.024 can only be a thousand and twenty-four.
local function count_of(row, column)
  local cell = row[column] or ""
  for _, mark in ipairs(cell:find "%.[1-9]%d%d$" and { "," } or { ".", "," }) do
    local number, rest = cells.number(cell, mark)
    local count = number and (rest == "" or COUNT_WORDS[rest]) and math.tointeger(number)
    if count and count > 0 then return count end
  end
  return fault.raise("line %d: the count '%s' is not a whole number above 0", row.line, cell)
end

local function listed_jobs(sheet, of_counts, of_times, warn)
  return tables.map(sheet.rows, function(row)
    local cell = row[of_times] or ""
    if word_in((row[of_counts] or ""):lower(), SUMS) then return nil end
    if ABSENT[cell:lower()] then
      warn("line %d has no time, and is left out", row.line)
      return nil
    end
    return { line = row.line, count = count_of(row, of_counts), cell = cell }
  end)
end

---Where the cells cannot tell, the separator does: semicolons go with decimal commas.
local function decimal_mark(listed, separator, unit, warn)
  local function first_with(mark)
    return tables.find(listed, function(job) return job.cell:find(mark, 1, true) end)
  end
  local with_comma = first_with ","
  local mark = separator == "," and not with_comma and "." or cells.decimal_mark(listed, unit)
  if mark then return mark end
  local example = (with_comma or first_with ".").cell
  mark = with_comma and separator ~= "," and "," or "."
  if (with_comma ~= nil) ~= (separator == ";") then
    warn("'%s' is read as %s", example, (cells.number(example, mark)))
  end
  return mark
end

---@param source string
---@param axis string
---@param warn fun(message: string, ...: any) takes a format
---@return table<integer, number[]> # the seconds of the jobs at each count
function jobs.parse(source, axis, warn)
  if source:find "\0" then fault.raise "it is not text in UTF-8: save it as CSV" end
  local sheet = sheets.parse(source)
    or fault.raise("no line has both a count and the seconds, such as 16,3600")
  local of_counts, of_times = find_columns(sheet, axis, warn)
  local titles = sheet.titles or {}
  check_titles(titles[of_counts], titles[of_times], axis)
  local unit, listed = unit_of(titles[of_times]), listed_jobs(sheet, of_counts, of_times, warn)
  local mark, by_count, unsure = decimal_mark(listed, sheet.separator, unit or 1, warn), {}, nil
  for _, job in ipairs(listed) do
    local seconds, is_unsure = cells.seconds(job.cell, mark, unit or 1)
    if not (seconds and seconds > 0 and seconds < math.huge) then
      local cause = "line %d: '%s' is not a time above 0, such as 5400, 90 min or 1:30:00"
      fault.raise(cause, job.line, job.cell)
    end
    by_count[job.count] = by_count[job.count] or {}
    table.insert(by_count[job.count], seconds)
    unsure = unsure or is_unsure and not unit and job.cell
  end
  if unsure then
    warn("'%s' is read as minutes and seconds. For hours, give the column the title 'h:mm'", unsure)
  end
  return by_count
end

return jobs
