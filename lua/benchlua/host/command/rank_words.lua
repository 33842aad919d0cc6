-- Words that the flags of several launchers are made of.

local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"

local rank_words = {}

---@param env table<string, string>
---@param words_of fun(name: string, value: string): string[]
---@return string[]
function rank_words.variables(env, words_of)
  local words = {}
  for _, name in ipairs(tables.keys(env)) do
    tables.append(words, words_of(name, env[name]))
  end
  return words
end

---Words before the program, with which each rank takes its own CPUs.
---@param layout benchlua.Layout one list may stand for all the ranks
---@param local_rank string the variable that has a rank's number on its machine
---@return string[]
function rank_words.self_pinning(layout, local_rank)
  local lists = tables.map(layout, cpulist.format)
  if #tables.unique(lists) == 1 then return { "taskset", "-c", lists[1] } end
  local script = 'pick() { shift $%s; cpus=$1; }; pick %s; exec taskset -c $cpus "$@"'
  return { "sh", "-c", script:format(local_rank, table.concat(lists, " ")), "sh" }
end

return rank_words
