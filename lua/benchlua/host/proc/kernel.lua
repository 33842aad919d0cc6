-- What depends on the kernel's version.

local kernel = {}

---@param release string? /proc/sys/kernel/osrelease, such as "4.18.0-553.el8_10.x86_64"
---@param major integer
---@param minor integer
---@return boolean # false if the release cannot be read
function kernel.is_at_least(release, major, minor)
  local first, second = (release or ""):match "^(%d+)%.(%d+)"
  if not first then return false end
  return tonumber(first) > major or tonumber(first) == major and tonumber(second) >= minor
end

return kernel
