-- Opens pages in Chromium, uses them as a reader would, and asks them questions in JavaScript.
-- An error on a page's console fails the spec.

local chromium = require "tests.support.chromium"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local browser = {}

browser.PHONE, browser.DESKTOP = 390, 1100

local HEIGHT = 800

-- In inches, unless the page gives a size of its own.
local A4 = { paperWidth = 8.27, paperHeight = 11.69, preferCSSPageSize = true }

-- What a script may use. `hover` makes its event up, which is cheap enough for hundreds of marks.
local HELPERS = [[
const all = (selector) => [...document.querySelectorAll(selector)];
const visible = (selector) => all(selector).filter((element) => element.checkVisibility());
const shownTip = () => visible(".tip")[0]?.innerText ?? "";
function hover(element, x = 0.5, y = 0.5) {
  const box = element.getBoundingClientRect();
  const where = { clientX: box.left + x * box.width, clientY: box.top + y * box.height };
  element.dispatchEvent(new PointerEvent("pointermove", { bubbles: true, ...where }));
  return shownTip();
}
]]

local AIM = [[
const target = %s;
target.scrollIntoView({ block: "center", inline: "center" });
window.clicked = new Promise((done) => addEventListener("click", done, { once: true, capture: true }));
const [{ left, top, width, height }] = target.getClientRects(); // a link may take two lines
return { x: left + width / 2, y: top + height / 2 };
]]

-- stylua: ignore
local KEY_CODES = {
  Tab = 9, Enter = 13, Escape = 27, PageUp = 33, PageDown = 34, End = 35, Home = 36,
  ArrowLeft = 37, ArrowUp = 38, ArrowRight = 39, ArrowDown = 40,
}
local SHIFT = 8

local COMPLAINTS =
  tables.set { "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded" }

local running

-- CI must have it, so there its absence fails the specs and does not skip them.
local function is_expected()
  return os.getenv "CI" == "true" or os.execute("command -v " .. chromium.PROGRAM .. " >/dev/null")
end

-- A block of specs that share one Chromium, since starting it costs more than many pages do.
function browser.describe(name, specs)
  local busted = require "busted"
  busted.describe(name, function()
    if not is_expected() then return busted.pending("needs " .. chromium.PROGRAM) end
    busted.lazy_setup(function() running = chromium.start() end)
    busted.lazy_teardown(function()
      running:stop()
      running = nil
    end)
    specs()
  end)
end

local Tab = {}
Tab.__index = Tab

-- `script` is the body of an async function. Returns its value.
function Tab:ask(script)
  local reply = self.chromium:call("Runtime.evaluate", {
    expression = ("(async () => { %s { %s } })()"):format(HELPERS, script),
    awaitPromise = true,
    returnByValue = true,
  })
  if reply.exceptionDetails then error(reply.exceptionDetails.exception.description, 2) end
  for _, event in ipairs(self.chromium.events) do
    if COMPLAINTS[event.method] then error("on the console: " .. json.encode(event.params), 2) end
  end
  return reply.result.value
end

function Tab:tip() return self:ask "return shownTip();" end

local function sizing(width)
  local metrics = { width = width, height = HEIGHT, deviceScaleFactor = 1, mobile = false }
  return "Emulation.setDeviceMetricsOverride", metrics
end

function Tab:resize(width)
  self.chromium:call(sizing(width))
  self:ask "await new Promise(requestAnimationFrame);"
end

-- Gives the focus to an element, which here and below is an expression such as `all("table")[0]`.
function Tab:focus(element) self:ask(element .. ".focus();") end

-- Real keys, such as "ArrowDown", "Shift+Tab" or "a". Returns the tooltip that then shows.
function Tab:press(...)
  local commands = {}
  for _, name in ipairs { ... } do
    local key = name:gsub("^Shift%+", "")
    local event =
      { key = key, windowsVirtualKeyCode = KEY_CODES[key], modifiers = key ~= name and SHIFT or 0 }
    local typed = key == "Enter" and "\r" or not KEY_CODES[key] and key or nil
    tables.append(commands, {
      { "Input.dispatchKeyEvent", tables.merge(event, { type = "keyDown", text = typed }) },
      { "Input.dispatchKeyEvent", tables.merge(event, { type = "keyUp" }) },
    })
  end
  self.chromium:batch(commands)
  return self:tip()
end

-- A real click in the middle of an element. Returns the tooltip that then shows.
function Tab:click(element)
  local event = tables.merge(self:ask(AIM:format(element)), { button = "left", clickCount = 1 })
  self.chromium:batch {
    { "Input.dispatchMouseEvent", tables.merge(event, { type = "mousePressed" }) },
    { "Input.dispatchMouseEvent", tables.merge(event, { type = "mouseReleased" }) },
  }
  return self:ask "await clicked; return shownTip();"
end

-- The same with a finger, which may miss by so many pixels to the right. Its events bear one time,
-- or a busy machine would make a long press of them.
function Tab:tap(element, miss)
  local now, at = os.time(), self:ask(AIM:format(element))
  at.x = at.x + (miss or 0)
  local down = { type = "touchStart", touchPoints = { at } }
  local up = { type = "touchEnd", touchPoints = json.list {} }
  self.chromium:batch {
    { "Input.dispatchTouchEvent", tables.merge(down, { timestamp = now }) },
    { "Input.dispatchTouchEvent", tables.merge(up, { timestamp = now }) },
  }
  return self:ask "await clicked; return shownTip();"
end

-- The text as printed on A4, with a form feed after each sheet.
function Tab:print()
  local pdf = self.chromium:call("Page.printToPDF", A4)
  local path = self.chromium.home .. "/printed"
  files.replace(path, pdf.data)
  local convert = "base64 -d %s | pdftotext -layout - -"
  local output <close> = assert(io.popen(convert:format(text.shell_word(path))))
  return output:read "a"
end

-- Shows `source` in place of the page before. `window` may give a `width`, `dark`, and the `hash`
-- of the address.
function browser.open(source, window)
  window = window or {}
  local tab = setmetatable({ chromium = assert(running, "not in browser.describe") }, Tab)
  local path = ("%s/%d.html"):format(running.home, running.sent)
  local scheme = { name = "prefers-color-scheme", value = window.dark and "dark" or "light" }
  files.replace(path, source)
  running.events = {}
  running:batch {
    { sizing(window.width or browser.DESKTOP) },
    { "Emulation.setEmulatedMedia", { features = { scheme } } },
    { "Page.navigate", { url = "file://" .. path .. (window.hash or "") } },
  }
  local function is_load(event) return event.method == "Page.loadEventFired" end
  while not tables.find(running.events, is_load) do
    running:receive()
  end
  -- No reader clicks before the first frame, for which the page may have left work.
  tab:ask "await new Promise(requestAnimationFrame);"
  return tab
end

return browser
