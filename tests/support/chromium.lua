-- One headless Chromium with one tab, driven by the DevTools protocol over a pipe.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local text = require "benchlua.base.text"

local chromium = {}

-- It starts in a quarter of the time that the whole browser takes.
chromium.PROGRAM = "chromium-headless-shell"

local FLAGS = {
  "--remote-debugging-pipe",
  "--disable-gpu",
  "--disable-software-rasterizer", -- this and the next spare each start a part of its cost
  "--enable-features=NetworkServiceInProcess2",
  "--disable-smooth-scrolling",
  "--hide-scrollbars",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  core.uid == 0 and "--no-sandbox" or nil,
}

-- It reads commands from descriptor 3, and writes replies and events to descriptor 4.
local START = 'cd %s && HOME="$PWD" TMPDIR="$PWD" XDG_CONFIG_HOME="$PWD" XDG_CACHE_HOME="$PWD" '
  .. 'exec %s %s --user-data-dir="$PWD/profile" 3<&0 4>replies </dev/null >log 2>&1'

local Chromium = {}
Chromium.__index = Chromium

-- Sends commands, each a method and its parameters, in one write. Returns the number of the last.
function Chromium:send(commands)
  for _, command in ipairs(commands) do
    self.sent = self.sent + 1
    local message =
      { id = self.sent, sessionId = self.session, method = command[1], params = command[2] }
    self.commands:write(json.encode(message), "\0")
  end
  assert(self.commands:flush())
  return self.sent
end

-- Reads one message. A reply goes to `self.replies`, and an event to `self.events`.
function Chromium:receive()
  while not self.unread:find("\0", 1, true) do
    local more = core.receive(self.output, core.now() + sandbox.PATIENCE)
    if not more then
      error(debug.traceback("Chromium hangs or has ended:\n" .. files.read(self.home .. "/log")))
    end
    self.unread = self.unread .. more
  end
  local ending = self.unread:find("\0", 1, true)
  local message = assert(json.decode(self.unread:sub(1, ending - 1)))
  self.unread = self.unread:sub(ending + 1)
  if message.error then error(json.encode(message.error)) end
  if message.id then
    self.replies[message.id] = message.result
  else
    table.insert(self.events, message)
  end
end

-- Waits for all of these commands, and returns the result of the last.
function Chromium:batch(commands)
  local last, result = self:send(commands), nil
  for id = last - #commands + 1, last do
    while not self.replies[id] do
      self:receive()
    end
    result, self.replies[id] = self.replies[id], nil
  end
  return result
end

function Chromium:call(method, params) return self:batch { { method, params } } end

-- Its helpers hold the output open, so that ends when they all have.
function Chromium:stop()
  self.session = nil
  self:send { { "Browser.close" } }
  repeat
  until not core.receive(self.output, core.now() + sandbox.PATIENCE)
  self.commands:close()
  self.output:close()
  os.execute("rm -rf " .. text.shell_word(self.home))
end

function chromium.start()
  local mktemp <close> = io.popen 'home=$(mktemp -d) && mkfifo "$home/replies" && echo "$home"'
  local self = setmetatable({ home = mktemp:read "l", sent = 0, unread = "" }, Chromium)
  local command =
    START:format(text.shell_word(self.home), chromium.PROGRAM, table.concat(FLAGS, " "))
  self.commands = assert(io.popen(command, "w"))
  self.output = assert(io.open(self.home .. "/replies"))
  self.replies, self.events = {}, {}
  local tab = self:call("Target.createTarget", { url = "about:blank" }).targetId
  self.session = self:call("Target.attachToTarget", { targetId = tab, flatten = true }).sessionId
  self:batch {
    { "Page.enable" },
    { "Runtime.enable" },
    { "Log.enable" },
    { "Emulation.setFocusEmulationEnabled", { enabled = true } },
  }
  return self
end

return chromium
