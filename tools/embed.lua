-- Prints the given files as C, to be compiled into the executable: embed.lua FILE...

print '#include "embedded.h"'
for index, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  local content = file:read "a"
  -- Every collector thread of every run loads its modules anew, so they are compiled here, once.
  if path:find "^lua/.*%.lua$" and not path:find "/templates/" then
    content = string.dump(assert(load(content, "=" .. path:gsub("^lua/", ""))))
  end
  local bytes = content:gsub(".", function(byte) return byte:byte() .. "," end)
  print(("static const unsigned char text%d[] = {%s0};"):format(index, bytes))
end
print "const struct embedded_file embedded_files[] = {"
for index, path in ipairs(arg) do
  print(('{"%s", text%d, sizeof text%d - 1},'):format(path:gsub("^lua/", ""), index, index))
end
print "{0}};"
