#!/bin/sh
# Installs the packages that the given make targets need, if any is missing. On Debian and Ubuntu it
# knows every target's. With dnf it knows those of the build and the demo.
set -eu
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo

install_with_dnf() {
  for target in "$@"; do
    case $target in
      test* | soak | bench | corpus | replay | lint | ci)
        echo "make deps knows the packages for \`make $target\` only on Debian and Ubuntu" >&2
        exit 1
        ;;
    esac
  done
  set -- gcc glibc-devel pkgconf-pkg-config lua lua-devel lua-filesystem lua-argparse lua-dkjson \
    hwloc-devel elfutils-devel xz
  rpm --query --quiet "$@" || $as_root dnf install --assumeyes "$@" || {
    echo "RHEL 9 and its kin need the CRB and EPEL repositories. RHEL 8 has no Lua 5.4:" \
      "docs/install.md has two other ways." >&2
    exit 1
  }
}

if ! command -v apt-get > /dev/null; then
  command -v dnf > /dev/null ||
    { echo "make deps needs apt-get or dnf: docs/install.md has two other ways" >&2 && exit 1; }
  install_with_dnf "$@"
  exit
fi

build="gcc libc6-dev pkg-config lua5.4 liblua5.4-dev lua-filesystem lua-argparse lua-dkjson
  libhwloc-dev libdw-dev"
# Debian starts the three servers as services. The specs start their own, and need none of those.
tests="lua-busted xz-utils procps util-linux sysstat openmpi-bin libopenmpi-dev luarocks zip unzip
  git man-db locales g++ gfortran golang-go musl-tools graphicsmagick redis-server postgresql nginx wrk python3
  default-jdk-headless nodejs"
# For tests/causes. Debian ranks Open MPI above MPICH, so mpirun and mpicc stay Open MPI's.
causes="mpich libmpich-dev libomp-dev libtbb-dev fasttree ffmpeg fio
  gromacs lammps lbzip2 libopenblas0-pthread ninja-build primesieve-bin python3-numpy ruby
  scalapack-mpi-test x264"
# For tests/causes/unseen. Rust often comes from elsewhere.
causes="$causes bcftools fasttext flake8 mrbayes-mpi par2 parasail python3-mpi4py rclone
  restic tokyocabinet-bin"
causes="$causes astcenc cutadapt esbuild gstreamer1.0-plugins-base gstreamer1.0-tools mocha
  ncbi-blast+ plzip python3-pandas rocksdb-tools sox trimmomatic"
command -v rustc > /dev/null || causes="$causes rustc"
cross="gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
wanted=$build
# For .ci/run: every stage's, and those without which some specs are skipped.
if [ "$*" = ci ]; then
  set -- test test-slurm test-guest test-dist lint cross
  wanted="$wanted chromium-headless-shell poppler-utils linux-perf"
  command -v npm > /dev/null || wanted="$wanted npm"
fi
for target in "$@"; do
  case $target in
    demo) wanted="$wanted graphicsmagick xz-utils" ;;
    test | test-asan | test-tsan | test-repeat | test-pythons | test-machines | test-gos | replay | soak) wanted="$wanted $tests" ;;
    test-dist) wanted="$wanted $tests binutils busybox-static" ;;
    test-slurm) wanted="$wanted $tests slurmctld slurmd slurm-client munge" ;;
    bench | corpus) wanted="$wanted $tests $causes stress-ng time zstd pigz sysbench memcached
      gunicorn cargo librust-rayon-dev liblzma-dev libvips-tools ripgrep x265" ;;
    lint) wanted="$wanted lua-check clang-format clang-tidy libopenmpi-dev g++ libomp-dev libtbb-dev
      $cross" ;;
    cross | dist) wanted="$wanted $cross" ;;
    test-arm) wanted="$wanted $cross qemu-system-arm cpio kmod e2fsprogs golang-go" ;;
    test-guest) wanted="$wanted $tests qemu-system-x86 linux-image-amd64 busybox-static cpio kmod
      e2fsprogs mpich libmpich-dev nfs-kernel-server" ;;
  esac
done

missing=
for package in $wanted; do
  status=$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2> /dev/null || true)
  [ "$status" = installed ] || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
$as_root apt-get update
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $missing
