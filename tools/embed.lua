-- Prints the given files as C, to be compiled into the executable: embed.lua FILE...

print '#include "embedded.h"'
for index, path in ipairs(arg) do
  local file <close> = assert(io.open(path, "rb"))
  local bytes = file:read("a"):gsub(".", function(byte) return byte:byte() .. "," end)
  print(("static const unsigned char text%d[] = {%s0};"):format(index, bytes))
end
print "const struct embedded_file embedded_files[] = {"
for index, path in ipairs(arg) do
  print(('{"%s", text%d, sizeof text%d - 1},'):format(path:gsub("^lua/", ""), index, index))
end
print "{0}};"
