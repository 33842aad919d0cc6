-- busted's plain output, with a closing line that CI can read.

return function(options)
  local busted = require "busted"
  local handler = require "busted.outputHandlers.plainTerminal"(options)
  busted.subscribe({ "suite", "end" }, function()
    local failed = handler.failuresCount + handler.errorsCount
    print(
      ("%d passed, %d failed, %d skipped"):format(
        handler.successesCount,
        failed,
        handler.pendingsCount
      )
    )
    return nil, true
  end)
  return handler
end
