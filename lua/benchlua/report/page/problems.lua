-- Whatever failed, was ignored, was interrupted or was never tried.

local html = require "benchlua.report.page.html"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local reader = require "benchlua.store.reader"
local series = require("benchlua.report.words").series
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local problems = {}

local MOST_NAMES, MOST_OPEN, MOST_KINDS, LONGEST_MESSAGE = 6, 6, 100, 1000

---A tuning's points have long names, and its section has told the reasons already.
local MOST_OF_A_TUNING = 12

---"threads 2; threads 4; and 3 more": the points of these runs or points, in the table's order.
local function names(view, items)
  local concerned = tables.set(tables.map(items, function(item) return point.key(item.params) end))
  local distinct = tables.filter(
    view.summary.points,
    function(result) return concerned[point.key(result.params)] end
  )
  return series(
    tables.map(distinct, function(it) return view:name(it.params) end),
    view.summary.tune and 1 or MOST_NAMES
  )
end

local function alert(lead, rest) return html.fill("<li><b>$</b> $</li>", lead, rest) end

---`lead` takes "2 of 12 runs".
local function about_runs(view, concerns, lead, rest)
  local all = view.results.runs
  local runs = tables.filter(all, concerns)
  if #runs == 0 then return nil end
  local where = #view.summary.points > 1 and (" (%s)"):format(names(view, runs)) or ""
  local share = ("%d of %s"):format(#runs, text.count(#all, "run"))
  return alert(lead:format(share), rest:format(where))
end

local ALERTS = {
  function(view)
    return not view.summary.ended
      and alert(
        "This experiment is unfinished.",
        html.prose "It stopped early, or was still running when this page was made. `benchlua resume` measures the rest."
      )
  end,
  function(view)
    local lost = view.results.lost or 0
    return lost > 0
      and alert(
        text.count(lost, "finished run is", "finished runs are") .. " missing",
        "from runs.jsonl."
      )
  end,
  function(view)
    local search = view.summary.ended and view.results.state.search or {}
    return tables.find(search, function(record) return not record.finalists end)
      and alert("The search was cut short.", "A count that it did not try may be better.")
  end,
  function(view)
    local untried = tables.filter(
      view.summary.points,
      function(result) return not precedence.was_tried(result) end
    )
    local lead = text.count(#untried, "point was", "points were") .. " never measured:"
    return untried[1] and #view.axes > 0 and alert(lead, names(view, untried) .. ".")
  end,
  function(view)
    return not view.summary.tune -- in which failures are usual, and have a section
      and about_runs(view, status.has_broken, "%s failed", "%s, and no statistic includes them.")
  end,
  function(view)
    local out = tables.filter(view.summary.points, function(result) return result.ruled_out end)
    local lead = text.count(#out, "point was", "points were") .. " ruled out:"
    local is_in_answer = view.summary.tune or view.summary.change
    return out[1] and not is_in_answer and alert(lead, names(view, out) .. ".")
  end,
  function(view)
    local rest =
      "%s, which the experiment accepts. Their times count, but the work may not have been done."
    return about_runs(view, view.accepted, "%s ended with an error status", rest)
  end,
  function(view)
    local function interrupted(run) return run.status == "interrupted" and not run.unchecked end
    return about_runs(
      view,
      interrupted,
      "%s got interrupted",
      "%s, and no statistic includes them."
    )
  end,
}

---A few lines for the very top, so that nobody reads the answer without them.
---@param view benchlua.View
---@return benchlua.Content
function problems.alerts(view)
  local items = tables.map(ALERTS, function(check) return check(view) or nil end)
  return #items > 0 and html.fill('<aside class="failure alerts"><ul>$</ul></aside>\n', items)
end

---How a run ended that failed, or that counts in spite of its exit status.
---@param view benchlua.View
---@param run benchlua.Run
---@return string
function problems.reason(view, run)
  local exit = run.exit_code and "exit status " .. run.exit_code
  local words = view.accepted(run) and exit .. ", accepted"
    or run.error
    or exit and ("%s with %s"):format(run.status, exit)
    or run.status
  return (run.out_of_memory and "killed for lack of memory: " or "") .. words
end

---Runs that ended alike and said the same. One point's messages may differ in their numbers, such
---as pids and times; between points, a number may be the very reason.
local function kinds_of(view)
  local firsts, others, by_point, by_words, seen = {}, {}, {}, {}, {}
  for _, run in ipairs(view.results.runs) do
    if view.failed(run) or view.accepted(run) then
      local why, key = problems.reason(view, run), point.key(run.params)
      local output = table.concat(reader.error_output(view.results, run), "\n")
      local words = why .. "\0" .. output
      local alike = key .. why .. "\0" .. output:gsub("%d+", "")
      local kind = by_point[alike] or by_words[words]
      if not kind then
        kind = { why = why, output = output, runs = {} }
        table.insert(seen[key] and others or firsts, kind)
      end
      by_point[alike], by_words[words], seen[key] = kind, by_words[words] or kind, true
      table.insert(kind.runs, run)
    end
  end
  return tables.append(firsts, others) -- so that no point crowds out another
end

local function failure(view, kind)
  local run, spoke = kind.runs[1], kind.output ~= ""
  return html.fill(
    "<p><b>$</b> <small>($, first in run $$)</small>: $</p>$",
    names(view, kind.runs),
    text.count(#kind.runs, "run"),
    run.run,
    spoke and { ", ", html.file(run.dir .. "/stderr", "stderr") },
    html.lines(html.shorten(kind.why, LONGEST_MESSAGE)),
    spoke and html.pre(kind.output)
  )
end

---Each way in which runs went wrong, with the end of what they wrote to standard error.
---@param view benchlua.View
---@return benchlua.Content
function problems.failures(view)
  local kinds = kinds_of(view)
  if #kinds == 0 then return false end
  local shown = tables.map(
    tables.first(kinds, view.summary.tune and MOST_OF_A_TUNING or MOST_KINDS),
    function(kind) return failure(view, kind) end
  )
  local folded = tables.after(shown, MOST_OPEN)
  return html.fill('<aside class="failure"><h3>What went wrong</h3>$</aside>\n', {
    tables.first(shown, MOST_OPEN),
    #folded > 0 and html.folded(#folded .. " more", folded),
    #shown < #kinds and html.note("runs.jsonl has %s.", text.count(#kinds - #shown, "more reason")),
  })
end

return problems
