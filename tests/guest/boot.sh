#!/bin/bash
# boot.sh BUILD COMMAND...: runs a command as nobody on an emulated server, and exits as it did.
# The server has 2 sockets of 4 cores of 2 threads, a NUMA node for each socket, cgroup v2 and no
# network. It borrows this machine's /usr and /etc, read-only. Its disk is thrown away, and starts
# with a copy of the checkout, in which BUILD's programs are in build/.
set -euo pipefail
PATH=$PATH:/usr/sbin
build=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."
patience=${GUEST_SECONDS:-1800}

kernel=$(find /boot -name 'vmlinuz-*[0-9]-amd64' | sort --version-sort | tail -n 1)
[[ $kernel ]] || { echo "the guest needs Debian's kernel: run make deps test-guest" >&2 && exit 1; }

scratch=$(mktemp -d)
emulator=
trap '[[ -z $emulator ]] || kill "$emulator"; wait; rm -rf "$scratch"' EXIT

# A copy, because nobody may not be able to read the checkout where it is.
make_disk() {
  local home=$scratch/disk/home/benchlua
  mkdir -p "$home/build"
  cp -R Makefile README.md collectors docs lua scripts tests "$home"
  cp -R "$build/benchlua" "$build/workloads" "$build/causes" "$home/build"
  printf '%q ' "$@" > "$scratch/disk/command"
  mke2fs -q -t ext4 -O ^has_journal -d "$scratch/disk" "$scratch/disk.img" 2G > /dev/null
}

make_initrd() {
  mkdir "$scratch/initrd"
  cp /bin/busybox "$scratch/initrd"
  install tests/guest/init.sh "$scratch/initrd/init"
  modprobe --set-version "${kernel#/boot/vmlinuz-}" --show-depends --all \
    virtio_pci virtio_blk crc32c_generic ext4 9pnet_virtio 9p |
    while read -r verb module _; do
      [[ $verb == insmod && ! -e $scratch/initrd/${module##*/} ]] || continue
      cp "$module" "$scratch/initrd"
      echo "${module##*/}" >> "$scratch/initrd/modules"
    done
  (cd "$scratch/initrd" && find . | cpio --create --format=newc --quiet) > "$scratch/initrd.img"
}

make_disk "$@"
make_initrd
cd "$scratch"

options="console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests"
# With random addresses, QEMU would translate a program anew at each start.
options+=" norandmaps"
# Booting on 16 emulated CPUs is slow, as they wait for each other. init.sh starts the rest.
options+=" maxcpus=1"
# On a busy host the kernel would distrust the TSC, and reading the clock would become system time.
# The guest's TSC is the host's, and BogoMIPS are twice its MHz.
options+=" tsc=reliable tsc_early_khz=$(awk '/^bogomips/ { print int($3 * 500); exit }' /proc/cpuinfo)"

# Emulated even where there is KVM, so that it behaves alike everywhere. The serial ports carry the
# kernel's log, the command's output and its status.
share=security_model=none,readonly=on,multidevs=remap
timeout --kill-after=10 "$patience" qemu-system-x86_64 -nodefaults -display none -no-reboot \
  -accel tcg,thread=multi -cpu Nehalem -smp sockets=2,cores=4,threads=2 -m 2G \
  -object memory-backend-ram,id=first,size=1G -numa node,memdev=first,cpus=0-7 \
  -object memory-backend-ram,id=second,size=1G -numa node,memdev=second,cpus=8-15 \
  -kernel "$kernel" -initrd initrd.img -append "$options" \
  -drive file=disk.img,format=raw,if=virtio,cache=unsafe \
  -virtfs "local,path=/usr,mount_tag=usr,$share" -virtfs "local,path=/etc,mount_tag=etc,$share" \
  -serial file:kernel.log -serial stdio -serial file:status < /dev/null &
emulator=$!
ended=0
wait "$emulator" || ended=$?
emulator=

[[ ! -s status ]] || exit "$(tr -dc 0-9 < status)"
echo
cat kernel.log >&2
if ((ended == 124 || ended == 137)); then
  echo "the guest was stopped after $patience s; GUEST_SECONDS changes that limit" >&2
else
  echo "the guest ended before its command did" >&2
fi
exit 1
