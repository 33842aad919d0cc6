-- Prints the specs that failed or were skipped, and nothing else.

return function(options)
  local busted = require "busted"
  local pretty = require "pl.pretty"
  local handler = require "busted.outputHandlers.base"()

  local function show(label, entries)
    for _, entry in ipairs(entries) do
      local place, message = entry.element.trace or {}, entry.message
      local line = place.currentline and (" %s:%d:"):format(place.short_src, place.currentline)
      print(("%s ->%s %s"):format(label, line or "", entry.name))
      if message then print(type(message) == "string" and message or pretty.write(message)) end
      if options.verbose and entry.trace then print(entry.trace.traceback) end
    end
  end

  busted.subscribe({ "suite", "end" }, function()
    show("Skipped", handler.pendings)
    show("Failure", handler.failures)
    show("Error", handler.errors)
    return nil, true
  end)
  return handler
end
