return function(args)
  package.path = args[1]:match "^(.*)/" .. "/?.lua;" .. package.path
  return dofile(args[1]) or 0
end
