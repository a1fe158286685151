#!/usr/bin/env bash
# Plants each fault of fixtures/mutants in a scratch copy, and says which layer catches it, trying the cheapest first.
# With --sample it checks that every patch applies, and runs a few. Names run just those.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"

layers=(fixtures properties stress explorer)
sample=(locks-wait-broken-at-hand-off sched-gap-ignored ring-no-recheck order-payload-stores-relaxed)
scratch=$root/build/mutants
log=$scratch/last.log

targets_of() {
  case $1 in
    fixtures) echo ringside ;;
    properties) echo ringside-engine-tests ringside-profiler-tests ringside-properties ;;
    stress) echo ringside-stress ;;
    explorer) echo ringside-explore ;;
  esac
}

# A hang counts as caught.
run_layer() {
  local bin=$scratch/build/bin
  cd "$scratch"
  case $1 in
    fixtures) timeout 60 "$bin/ringside" replay "$root/fixtures" ;;
    properties)
      timeout 60 "$bin/ringside-engine-tests" && timeout 60 "$bin/ringside-profiler-tests" &&
        timeout 300 "$bin/ringside-properties" --gtest_fail_fast
      ;;
    stress) timeout 120 "$bin/ringside-stress" --seconds 6 ;;
    explorer) timeout 300 "$bin/ringside-explore" run $("$bin/ringside-explore" list | grep -Eo "^(ring|lane|capture)-[^ ]*") ;;
  esac
}

# Compares by content and keeps the times of what did not change, so that only the patched file is rebuilt.
restore_sources() {
  rsync --recursive --checksum --delete "$root"/{CMakeLists.txt,cmake,docs,engine,replay,properties,stress} "$scratch/source"
}

apply() { patch --directory="$scratch/source" --strip=1 --fuzz=0 --force --no-backup-if-mismatch "${@:2}" <"$1" >"$log" 2>&1; }

# Prints the first layer that fails, `none`, or `build`.
first_to_fail() {
  local layer
  for layer in "${layers[@]}"; do
    ninja -C "$scratch/build" $(targets_of "$layer") >"$log" 2>&1 || { echo build && return; }
    (run_layer "$layer") >"$log" 2>&1 || { echo "$layer" && return; }
  done
  echo none
}

need_packages "${build_packages[@]}" patch rsync
mkdir -p "$scratch/source"
restore_sources
patches=("$root"/fixtures/mutants/*.patch)
for patch in "${patches[@]}"; do
  apply "$patch" --dry-run || { cat "$log" && echo "mutants: $(basename "$patch") does not apply" && exit 1; }
done
echo "mutants: all ${#patches[@]} patches apply"
[[ ${1:-} != --sample ]] || set -- "${sample[@]}"
if (($#)); then
  patches=()
  for name; do patches+=("$root/fixtures/mutants/${name%.patch}.patch"); done
fi

cmake -S "$scratch/source" -B "$scratch/build" -G Ninja -DCMAKE_CXX_FLAGS=-Og -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 >/dev/null
control=$(first_to_fail)
[[ $control == none ]] || { cat "$log" && echo "mutants: the unpatched control fails at: $control" && exit 1; }
echo "mutants: the unpatched control passes every layer"

failed=0
for patch in "${patches[@]}"; do
  apply "$patch"
  layer=$(first_to_fail)
  case $layer in
    none) verdict=SURVIVED && failed=$((failed + 1)) ;;
    build) verdict="DOES NOT COMPILE" && failed=$((failed + 1)) && cat "$log" ;;
    *) verdict="caught by $layer" ;;
  esac
  printf '  %-44s %s\n' "$(basename "$patch" .patch)" "$verdict"
  restore_sources
done
echo "$((${#patches[@]} - failed)) passed, $failed failed"
((failed == 0))
