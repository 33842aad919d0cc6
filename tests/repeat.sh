#!/bin/bash
# repeat.sh TIMES: runs `make test` so many times beside a busy loop, and shows what failed.
set -euo pipefail
cd "$(dirname "$0")/.."
times=$1 failures=0

log=$(mktemp)
sh -c 'while :; do :; done' &
trap 'kill $!; rm -f "$log"' EXIT

for ((round = 1; round <= times; round++)); do
  began=$SECONDS
  if ! make test &> "$log"; then
    failures=$((failures + 1))
    grep --text --invert-match '^ok ' "$log"
  fi
  echo "round $round, $((SECONDS - began)) s: $(grep --text '^[0-9]* passed, ' "$log" | tail -n 1)"
done
echo "$failures of $times rounds failed"
((failures == 0))
