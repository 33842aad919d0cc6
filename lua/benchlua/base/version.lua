-- The version of benchlua; the rockspec carries it too.

return "0.1.0"
