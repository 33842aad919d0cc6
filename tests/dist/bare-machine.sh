#!/bin/bash
# bare-machine.sh ROOT SYSROOT COMMAND: runs a shell command as nobody in /home of a machine that
# has only BusyBox, SYSROOT's glibc, and what the caller has put into the folder ROOT. It needs root.
set -euo pipefail
root=$1 sysroot=$2

if [[ ! -e $root/bin ]]; then
  mkdir -p "$root"/{bin,lib64,etc,proc,sys,dev,tmp,home}
  cp -P "$sysroot"/lib64/*.so* "$root/lib64"
  cp /bin/busybox "$root/bin"
  chroot "$root" /bin/busybox --install -s /bin
  echo nobody:x:65534:65534::/home:/bin/sh > "$root/etc/passwd"
  chown nobody "$root/home" "$root/tmp"
fi

# The mounts are in a namespace of their own, and end with the command.
# shellcheck disable=SC2016
exec unshare --mount bash -euc '
  for folder in proc sys dev; do mount --rbind "/$folder" "$1/$folder"; done
  mount --bind --options ro "$1/opt" "$1/opt"
  exec env -i SANDBOX="$SANDBOX" HOME=/home PATH=/bin "$(command -v chroot)" \
    --userspec=65534:65534 --groups= "$1" /bin/sh -ec "cd; $2"' bare-machine "$root" "$3"
