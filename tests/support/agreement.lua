-- Reads the screen, the page, summary.json and summary.csv as their readers do, and compares them.

local assert = require "luassert"
local csv_rows = require "tests.support.csv_rows"
local json = require "benchlua.base.json"
local page = require "benchlua.report.page"
local pages = require "tests.support.pages"
local point = require "benchlua.model.point"
local screens = require "tests.support.screens"
local summary_csv = require "benchlua.report.summary_csv"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

local UNITS = { [""] = 1, ["/s"] = 1, ["×"] = 1, ["%"] = 0.01, s = 1, ms = 1e-3, ["µs"] = 1e-6 }

-- A point's keys by the titles under which the tables show them.
local FIGURES = {
  wall = "median",
  ["wall time"] = "median",
  rate = "median",
  ["steps/s"] = "median",
  own = "median", -- the metric of the cases that time themselves
  speedup = "speedup",
  efficiency = "efficiency",
  ["cpus used"] = "cpus_used",
}

-- From a list of titles and lists of cells, each row's cells by the first title of their kind.
local function records(lines)
  local titles = table.remove(lines, 1)
  return tables.map(lines, function(cells)
    local record = {}
    for column = #titles, 1, -1 do
      record[titles[column]:lower()] = cells[column]
    end
    return record
  end)
end

-- The bars and the mark of the winner have no title.
local function screen_table(screen)
  local lines = {}
  for line in screen:match "\n\n(.-)\n\n":gmatch "[^\n]+" do
    local cells = {}
    for cell in (line .. "  "):gmatch "(%S.-)  +" do
      cells[#cells + 1] = not (cell:find "^\226\150" or cell == "←") and cell or nil
    end
    lines[#lines + 1] = cells[2] and cells or nil -- or it names a condition
  end
  return records(lines)
end

local function page_table(source)
  local lines = {}
  for line in source:match "<h2>Measurements</h2>.-</table>":gmatch "<tr.-</tr>" do
    local cells = {}
    for cell in line:gmatch "<t[hd].->(.-)</t[hd]>" do
      cells[#cells + 1] = cell:gsub("<.->", "")
    end
    lines[#lines + 1] = cells
  end
  return records(lines)
end

local function is_rounded(cell, value)
  local digits, unit = cell:match "^([%d.]+) ?(.*)$"
  if not (digits and value) then return cell == "–" and not value end
  local last_digit = 10 ^ -#(digits:match "%.(.*)" or "")
  return math.abs(value / UNITS[unit] - tonumber(digits)) <= 0.5001 * last_digit
end

-- A table leaves out an axis that is a condition.
local function row_of(result, rows)
  return assert(tables.find(rows, function(row)
    for axis, value in pairs(result.params) do
      if axis ~= "load" and row[axis] ~= tostring(value) then return false end
    end
    return true
  end))
end

local function check_point(result, shown, stored, is_alone)
  for where, row in pairs(shown) do
    for title, key in pairs(FIGURES) do
      local message = ("%s on the %s is %s, not %s"):format(key, where, row[title], result[key])
      assert(not row[title] or is_rounded(row[title], result[key]), message)
    end
    local median = row.wall or row["wall time"] or row.rate or row["steps/s"] or row.own
    assert(median, "the " .. where .. " has no median")
    assert(row.speedup or is_alone or not result.speedup, "the " .. where .. " has no speedup")
  end
  for _, key in pairs(FIGURES) do
    assert.near(result[key] or -1, tonumber(stored[key]) or -1, 1e-5 * (result[key] or 0))
  end
  local found = result.bottleneck or {}
  local side = found.side and found.side ~= "both" and found.side .. ": " or ""
  local verdict = found.kind and side .. found.kind
  assert.same(
    { screen = verdict, page = verdict },
    { screen = shown.screen.bottleneck, page = shown.page.bottleneck }
  )
  assert.equal(found.kind or "", stored.bottleneck)
  assert.equal(found.kind, result.cause or found.kind)
  assert.equal(found.kind, stored.cause ~= "" and stored.cause or found.kind)
end

local function plain(words) return (words:gsub("&#39;", "'"):gsub("&.-;", ""):gsub("[^%w%%.]", "")) end

local function check_words(summary, screen, source)
  local said = { screen = plain(screen), page = plain(pages.text(source)) }
  local why, sentences = summary.choice[1].why, { summary.answers[1].headline }
  sentences[2] = why and why.text
  for where, whole in pairs(said) do
    for _, sentence in ipairs(sentences) do
      assert(whole:find(plain(sentence), 1, true), ("the %s lacks: %s"):format(where, sentence))
    end
    for _, row in ipairs(why and why.rows[2] and why.rows or {}) do
      local percent = ("%.0f%%"):format(100 * row.share)
      local share = where == "page" and percent .. row.label or row.label .. percent
      assert(whole:find(plain(share), 1, true), ("the %s lacks: %s"):format(where, share))
      assert.near(why.account[row.cause], row.share, 1e-9)
    end
  end
end

-- What fits the screen still has the verdict, its cause and the code.
local function check_fit(summary, results)
  local screen = screens.whole(terminal.render(summary, results, screens.STYLE))
  screens.check(screen)
  local answer, why = summary.answers[1], summary.choice[1].why or {}
  local place = why.place and why.place.file and why.place.line and why.place
  local line = place and ("%s:%d, in %s"):format(place.file:match "[^/]*$", place.line, place.name)
  for _, sentence in
    ipairs(tables.chain({ answer.verdict or answer.headline }, { why.text }, { line }))
  do
    assert(plain(screen):find(plain(sentence), 1, true), "the short screen lacks: " .. sentence)
  end
end

-- Raises an error unless they give one verdict and one figure for each point.
return function(made, results)
  local screen, source =
    terminal.render(made, results, { verbose = true }), page.render(made, results)
  check_fit(made, results)
  local summary, lines = json.decode(json.encode(made)), {}
  for cells in csv_rows(summary_csv.render(made, results)) do
    lines[#lines + 1] = cells
  end
  local stored = records(lines)
  local on_screen, on_page = screen_table(screen), page_table(source)
  for _, result in ipairs(summary.points) do
    local shown = { screen = row_of(result, on_screen), page = row_of(result, on_page) }
    check_point(result, shown, row_of(result, stored), not summary.points[2])
  end
  local winner, best = summary.choice[1], summary.points[summary.choice[1].point]
  for _, key in ipairs { "median", "speedup", "efficiency", "core_hours" } do
    assert.equal(best[key], winner[key])
  end
  for _, result in ipairs(winner.why and winner.why.cause ~= "none" and summary.points or {}) do
    if point.key(result.params) == point.key(winner.why.params) then
      assert.equal(result.bottleneck.kind, winner.why.cause)
      if not result.sides then assert.same(result.account, winner.why.account) end
    end
  end
  check_words(summary, screen, source)
end
