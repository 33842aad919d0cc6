-- A file system that a spec can fill: a tmpfs at disk/ in the box, which only its command sees.

local text = require "benchlua.base.text"

local small_disk = {}

function small_disk.is_possible()
  return os.execute "unshare -m mount -t tmpfs tmpfs /mnt 2>/dev/null" == true
end

function small_disk.sh(box, size, command)
  local inside = ("mkdir disk && mount -t tmpfs -o size=%s tmpfs disk || exit 99\n%s"):format(
    size,
    command
  )
  return box:sh("unshare -m sh -c " .. text.shell_word(inside))
end

return small_disk
