local core = require "benchlua.core"
local file_call = require "benchlua.host.proc.file_call"
local files = require "benchlua.base.files"
local lfs = require "lfs"
local sandbox = require "tests.support.sandbox"

local function call(name, descriptor)
  for number = 0, 500 do
    if core.call_name(number) == name then return ("%d 0x%x 0x0"):format(number, descriptor) end
  end
end

local function descriptor_of(pattern)
  for _, name in ipairs(files.list "/proc/self/fd") do
    local target = lfs.symlinkattributes("/proc/self/fd/" .. name, "target")
    if target and target:find(pattern) then return tonumber(name) end
  end
end

local it = call("read", 0) and it or pending

describe("a system call", function()
  it("is on a file if it names one, or has its descriptor", function()
    local _ <close> = assert(io.open(sandbox.root .. "/Makefile"))
    assert.is_true(file_call.is("self", call("read", descriptor_of "/Makefile$")))
    assert.is_true(file_call.is("self", call("statx", 0)))
    assert.is_false(file_call.is("self", call("fcntl", descriptor_of "/Makefile$")))
  end)

  it("is not if it reads a socket or a device, or is not known", function()
    local one, other = core.socketpair()
    local _ <close>, _ = one, other:close()
    local _ <close> = assert(io.open "/dev/zero")
    assert.is_false(file_call.is("self", call("read", descriptor_of "^socket:")))
    assert.is_false(file_call.is("self", call("read", descriptor_of "^/dev/zero")))
    assert.is_false(file_call.is("self", call("read", 99999)))
    assert.is_false(file_call.is("self", "running"))
  end)
end)
