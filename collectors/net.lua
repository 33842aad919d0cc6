-- Each network interface's traffic, from /proc/net/dev.

local bench = require "benchlua"
local devices = bench.proc.devices

local net = {
  name = "net",
  description = "each network interface's bytes, packets, drops and errors",
  getinfo = bench.easing,
  pace = bench.easing,
}

net.columns, net.units = bench.columns {
  { "bytes/s", "received", "sent" },
  { "1/s", "packets_in", "packets_out", "drops", "errors" },
}

function net:start()
  self.read, self.rates = assert(bench.watch "/proc/net/dev"), bench.rates_by_id()
end

function net:poll() return self.rates:update(devices.interfaces(self.read())) end

function net:stop() self.metrics = self.rates:total() end

return net
