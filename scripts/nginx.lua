-- How many workers should nginx use for a page that it compresses?
-- It needs Debian's nginx and wrk. nginx serves a scratch folder, on 127.0.0.1 only.
local bench = require "benchlua"

local seconds = tonumber(os.getenv "WRK_SECONDS") or 2
local port = tonumber(os.getenv "NGINX_PORT") or 18080
local scratch = ("%s/benchlua-nginx-%x"):format(os.getenv "TMPDIR" or "/tmp", math.random(0))

-- All paths are in the scratch folder, so that any user can run it.
local CONFIG = [[
daemon off;
pid nginx.pid;
worker_processes {workers};
events {}
http {
  access_log off;
  client_body_temp_path temp;
  fastcgi_temp_path temp;
  proxy_temp_path temp;
  scgi_temp_path temp;
  uwsgi_temp_path temp;
  gzip on;
  default_type text/html;
  server {
    listen 127.0.0.1:%d reuseport;
    root .;
  }
}
]]

bench.experiment {
  name = "nginx",
  server = {
    command = "nginx -p ./ -e stderr -c {config}",
    config = CONFIG:format(port),
    ready = { "bash", "-c", ": < /dev/tcp/127.0.0.1/" .. port },
    env = { PATH = os.getenv "PATH" .. ":/usr/sbin" },
    cwd = scratch,
  },
  -- Compressing costs the server far more than receiving costs the client, so they share the CPUs.
  command = ("wrk -t %d -c 256 -d %d -H 'Accept-Encoding: gzip' http://127.0.0.1:%d/page"):format(
    1 + #bench.cpus() // 16,
    seconds,
    port
  ),
  sweep = { workers = bench.powers(1, 2 * math.min(#bench.cpus(), 32)) },
  metrics = { rps = "Requests/sec:%s*([%d.]+)" },
  maximize = "rps",
  warmup = 1,
  -- Started by root, nginx's workers are nobody's, and must be able to read the page.
  setup = { "sh", "-c", 'umask 022; mkdir "$0" && seq 10000 > "$0/page"', scratch },
  cleanup = { "rm", "-r", scratch },
}
