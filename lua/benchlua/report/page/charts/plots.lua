-- A chart with two axes, to which lines, dots and rules are added.

local chart = require "benchlua.report.page.charts.chart"
local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local plots = {}

---@class benchlua.Plot
---@field private x benchlua.Scale
---@field private y benchlua.Scale
---@field private marks benchlua.Markup[]
local Plot = {}
Plot.__index = Plot

local HEIGHT, TRACE_STEPS = 230, 48

---@param x benchlua.Scale
---@param y benchlua.Scale
---@return benchlua.Plot
function plots.new(x, y) return setmetatable({ x = x, y = y, marks = {} }, Plot) end

---@private
function Plot:add(...) self.marks[#self.marks + 1] = html.fill(...) end

---@private
function Plot:left(x) return chart.percent(self.x.at(x)) end

---@private
function Plot:top(y) return HEIGHT * (1 - scale.clamp(self.y.at(y), -10, 10)) end

---A line, cut off where it leaves the plot.
---@param class string
---@param points number[][] pairs of x and y
function Plot:line(class, points)
  local steps = tables.map(
    points,
    function(at) return ("%.1f %.1f"):format(1000 * self.x.at(at[1]), self:top(at[2])) end
  )
  if #steps < 2 then return end
  self:add(
    '<svg viewBox="0 0 1000 $" preserveAspectRatio="none"><path class="$" d="M$"/></svg>',
    HEIGHT,
    class,
    table.concat(steps, " ")
  )
end

---The line of a formula, in steps that look smooth on either scale.
---@param class string
---@param formula fun(x: number): number
---@param low number? positive; with none there is no line
---@param high number
function Plot:trace(class, formula, low, high)
  local path = {}
  for step = 0, low and TRACE_STEPS or -1 do
    local x = low * (high / low) ^ (step / TRACE_STEPS)
    local y = formula(x)
    if y > 0 and y < math.huge then path[#path + 1] = { x, y } end
  end
  self:line(class, path)
end

---@param class string
---@param x number
---@param y number
---@param tip string
function Plot:dot(class, x, y, tip)
  local template = '<circle class="$" cx="$" cy="$" r="4"><title>$</title></circle>'
  self:add(template, class, self:left(x), self:top(y), tip)
end

---A cross for a point with failures: above its value, or on the axis if it has none.
---@param x number
---@param y number?
---@param tip string
function Plot:cross(x, y, tip)
  local top = y and self:top(y) - 8 or HEIGHT + 3
  self:add('<text class="cross" x="$" y="$"><title>$</title>×</text>', self:left(x), top, tip)
end

---@param class string
---@param x number
---@param low number
---@param high number
function Plot:range(class, x, low, high)
  local left = self:left(x)
  local template = '<line class="range $" x1="$" x2="$" y1="$" y2="$"/>'
  self:add(template, class, left, left, self:top(low), self:top(high))
end

---A labelled horizontal line, with the side that is beyond it shaded.
---@param y number
---@param is_ceiling boolean
---@param label string
function Plot:limit(y, is_ceiling, label)
  local top = self:top(y)
  local shade = '<rect class="beyond" width="100%" y="$" height="$"/>'
  self:add(shade, is_ceiling and 0 or top, is_ceiling and top or HEIGHT - top)
  self:add('<line class="limit" x2="100%" y1="$" y2="$"/>', top, top)
  self:add('<text class="limit" x="6" y="$">$</text>', top - 6, label)
end

---A labelled vertical line, if `x` is on the axis.
---@param x number
---@param label string
---@param raised boolean? above the label of another
function Plot:rule(x, label, raised)
  if x < self.x.low or x > self.x.high then return end
  local left, top = self:left(x), raised and -17 or -4
  self:add('<line class="rule" x1="$" x2="$" y1="$" y2="100%"/>', left, left, top)
  self:add(
    '<text class="$" x="$" y="$">$</text>',
    self.x.at(x) > 0.95 and "end",
    left,
    top - 4,
    label
  )
end

---The rule at the number of cores, on an axis of counts.
---@param machine benchlua.Machine
function Plot:cores(machine)
  local cores = machine.cores or #machine.cpus
  self:rule(cores, text.count(cores, machine.cores and "core" or "CPU"))
end

---@param title string
---@param unit string?
---@param detail benchlua.Content
---@param x_name string
---@return benchlua.Markup
function Plot:figure(title, unit, detail, x_name)
  local grid = tables.map(self.y.ticks, function(tick)
    local top = self:top(tick)
    local template = '<line x2="100%" y1="$" y2="$"/><text x="-12" y="$">$</text>'
    return html.fill(template, top, top, top + 4, scale.tick(tick))
  end)
  return html.fill(
    '<figure class="marks">$<div class="plot"><svg height="$" role="img" aria-label="$ by $">'
      .. '<g class="grid">$</g>$</svg>$<p>$</p></div></figure>\n',
    chart.caption(title, unit, detail),
    HEIGHT,
    title,
    x_name,
    grid,
    self.marks,
    chart.ticks(self.x),
    x_name
  )
end

return plots
