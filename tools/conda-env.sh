#!/bin/sh
# conda-env.sh FOLDER [OPTION...]: makes a conda environment in which benchlua builds for glibc 2.28.
# It needs no root. CONDA names the client: micromamba (the default), mamba or conda.
set -eu
[ $# -gt 0 ] || { echo "usage: $0 FOLDER" >&2 && exit 2; }
folder=$(realpath --canonicalize-missing "$1")
shift
conda=${CONDA:-micromamba}
command -v "$conda" > /dev/null ||
  { echo "$conda is not installed: install it, or set CONDA to conda or mamba" >&2 && exit 1; }

platform=linux-$(uname -m | sed s/x86_64/64/)
# ICU is kept out. hwloc's libxml2 would load it into the supervisor, and so raise every max_rss.
export CONDA_PINNED_PACKAGES='icu<0.0a0' MAMBA_PINNED_PACKAGES='icu<0.0a0' CONDA_OVERRIDE_GLIBC=2.28
# The last line is what pkg-config wants to see beside hwloc and libdw.
"$conda" create --quiet --yes --prefix "$folder" "$@" \
  --override-channels --channel conda-forge \
  "gcc_$platform=14" "sysroot_$platform=2.28" make pkg-config patchelf \
  lua=5.4 lua-luafilesystem luarocks=3.13 elfutils "libhwloc=2.*=default*" \
  libxml2-devel zlib liblzma-devel zstd

# conda-forge has argparse and dkjson only as parts of LuaRocks.
mkdir -p "$folder/share/lua/5.4"
for module in argparse dkjson; do
  cp "$folder"/share/lua/*/luarocks/vendor/$module.lua "$folder/share/lua/5.4"
done
