#!/bin/bash
# dist.sh ARCHIVE: builds benchlua with conda-forge's compiler, and packs it with every library that
# it needs but glibc. The executable finds them by its own path, so no variable has to be set.
set -euo pipefail
archive=$(realpath --canonicalize-missing "$1")
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
toolchain=$scratch/toolchain
libraries=$scratch/libraries
top=$scratch/$(basename "$archive" .tar.gz)
licenses=$top/share/licenses/benchlua

# conda writes an environment's folder into its libraries, Lua's search path for one. Those that
# are shipped must name /usr/local, and not a scratch folder that anybody could make again.
make_environments() {
  export CONDA=micromamba
  tools/conda-env.sh "$toolchain"
  tools/conda-env.sh "$libraries" --relocate-prefix /usr/local
}

# Nothing of the caller's build may reach this one.
in_toolchain() {
  env -u MAKEFLAGS -u CFLAGS -u CPPFLAGS -u LDFLAGS -u LUA -u PKG_CONFIG_PATH \
    micromamba run --prefix "$toolchain" "$@"
}

# Copies the licence of the package that holds the given file, and lists that package.
credit() {
  local record package unpacked
  record=$(grep --files-with-matches --fixed-strings "\"$1\"" "$libraries"/conda-meta/*.json)
  package=$(basename "$record" .json)
  [[ ! -e $licenses/$package ]] || return 0
  unpacked=$(field "$record" extracted_package_dir)
  if [[ -d $unpacked/info/licenses ]]; then
    cp -RL "$unpacked/info/licenses" "$licenses/$package"
  else
    cp -RL "$unpacked/share/licenses" "$licenses/$package"
  fi
  echo "$package: $(field "$record" license)" >> "$licenses/README"
}

field() { sed -n "s/^ *\"$2\": \"\(.*\)\",\?\$/\1/p" "$1"; }

# Adds a library and those that it needs. One that the environment lacks is glibc's.
add_library() {
  [[ -e $libraries/lib/$1 && ! -e $top/lib/benchlua/$1 ]] || return 0
  install -D -m 644 "$libraries/lib/$1" "$top/lib/benchlua/$1"
  credit "lib/$1"
  add_libraries_of "$top/lib/benchlua/$1"
}

add_libraries_of() {
  local library needed
  needed=$("$toolchain/bin/patchelf" --print-needed "$1")
  for library in $needed; do add_library "$library"; done
}

add_lua_modules() {
  local module
  install -D -m 644 -t "$top/lib/lua/5.4" "$libraries/lib/lua/5.4/lfs.so"
  credit lib/lua/5.4/lfs.so
  for module in argparse dkjson; do
    install -D -m 644 -t "$top/share/lua/5.4" "$libraries/share/lua/5.4/$module.lua"
    echo "$module: MIT, at the top of share/lua/5.4/$module.lua (from LuaRocks)" >> "$licenses/README"
  done
}

start_licenses() {
  mkdir -p "$licenses"
  cat > "$licenses/README" << 'END'
This archive holds the libraries below, as conda-forge built them, without their debug symbols. Each
package's recipe names its source. They are separate files, so you may replace them with your own.

END
  # The licences of elfutils and of GCC's libraries are additions to this one.
  local unpacked
  unpacked=$(field "$libraries"/conda-meta/make-[0-9]*.json extracted_package_dir)
  cp "$unpacked/info/licenses/COPYING" "$licenses/GPL-3.0"
}

make_environments
in_toolchain make --silent --jobs "$(nproc)" install BUILD="$scratch/build" PREFIX="$top" DESTDIR= \
  BINDIR="$top/bin" DATADIR="$top/share"
mkdir -p "$top/share/doc/benchlua"
cp -R README.md docs "$top/share/doc/benchlua"
start_licenses
add_libraries_of "$top/bin/benchlua"
add_library libstdc++.so.6 # opened on demand, to demangle names
add_lua_modules
# shellcheck disable=SC2016
{
  in_toolchain sh -c '"$STRIP" --strip-debug "$@"' strip "$top/bin/benchlua" "$top"/lib/benchlua/*
  # RPATH and not RUNPATH, which would yield to the LD_LIBRARY_PATH of a cluster's modules.
  "$toolchain/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../lib/benchlua' "$top/bin/benchlua"
}

mkdir -p "$(dirname "$archive")"
tar --create --gzip --file "$archive" --directory "$scratch" --sort=name --owner=0 --group=0 \
  --numeric-owner --mode=u+w,go-w,a+rX "$(basename "$top")"
echo "Wrote $archive"
