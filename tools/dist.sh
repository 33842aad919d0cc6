#!/bin/bash
# dist.sh SOURCE ARCHIVE: packs benchlua with all the libraries that it needs except glibc. The
# executable finds them by its own path, so no variable has to be set. SOURCE is conda or arm64, and
# the file dist-SOURCE.sh says where the executable and the libraries come from.
set -euo pipefail
archive=$(realpath --canonicalize-missing "$2")
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
top=$scratch/$(basename "$archive" .tar.gz)
licenses=$top/share/licenses/benchlua

# Adds a library and those that it needs.
add_library() {
  local path
  path=$(library_path "$1")
  [[ $path && ! -e $top/lib/benchlua/$1 ]] || return 0
  install -D -m 644 "$path" "$top/lib/benchlua/$1"
  credit "$path"
  add_libraries_of "$path"
}

add_libraries_of() {
  local library needed
  needed=$(needed_by "$1")
  for library in $needed; do add_library "$library"; done
}

# shellcheck source=tools/dist-conda.sh
. "tools/dist-$1.sh"

mkdir -p "$licenses" "$top/share/doc/benchlua"
cp -R README.md docs "$top/share/doc/benchlua"
cat > "$licenses/README" << END
This archive holds the libraries below, as $builder built them, without their debug symbols. Each
package's recipe names its source. Those that are files of their own you may replace with yours.

END
fill_archive

mkdir -p "$(dirname "$archive")"
tar --create --gzip --file "$archive" --directory "$scratch" --sort=name --owner=0 --group=0 \
  --numeric-owner --mode=u+w,go-w,a+rX "$(basename "$top")"
echo "Wrote $archive"
