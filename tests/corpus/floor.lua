-- `make corpus-floor`: stores a verdict in floor.jsonl for each recording that has none.
--   ENGINE  The benchlua whose verdicts these are. Default: this build.
package.path = "./?.lua;" .. package.path

local files = require "benchlua.base.files"
local replay = require "tests.corpus.replay"
local sandbox = require "tests.support.sandbox"

replay.complete_floor(files.absolute(os.getenv "ENGINE" or sandbox.benchlua))
sandbox.clean()
