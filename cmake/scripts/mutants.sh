#!/usr/bin/env bash
# Plants each fault of fixtures/mutants in a scratch copy, and requires that a layer of tests catches it.
# It checks that every patch applies, which is all that --check does. Then it runs a --sample, those named, or all.
# --linearize gives the concurrent faults of the ring and the lane to the generated scenarios alone.
#
# Each layer has a scratch copy and build of its own. So layers run side by side, and none rebuilds for another's patch.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"

# The cheapest first.
layers=(fixtures record-tests replay-tests stress properties linearize-tests explorer-tests hunt-tests hunted-stress explorer)
sample=(locks-wait-broken-at-hand-off sched-gap-ignored ring-no-recheck order-payload-stores-relaxed)
concurrent=(ring-{claim-ignores-busy,commit-before-payload,lapped-writer-wins,no-recheck,store-for-compare-exchange}
  ring-{abandon-commits,uncounted-drop,uncounted-lost-race,visit-ignores-busy} lane-{no-recheck,slot-in-use-is-read}
  order-{abandon,claim,commit,first-look,one-payload-load,payload-stores,lane-head,lane-payload}-relaxed)
scratch=$root/build/mutants
results=$scratch/results
# The seconds that each program took without a patch, by name.
declare -A control_seconds

header() { sed -n "/^$/q; s/^$2: //p" "$1"; }
files_of() { sed -n 's|^+++ b/\([^[:space:]]*\).*|\1|p' "$@"; }
name_of() { basename "$1" .patch; }

# apply PATCH FOLDER OPTION...
apply() { patch --directory="$2" --strip=1 --fuzz=0 --force --no-backup-if-mismatch "${@:3}" <"$1"; }

# Compares by content and keeps the times of what did not change, so that only the patched file is rebuilt.
restore_sources() {
  rsync --recursive --links --checksum --delete \
    "$root"/{CMakeLists.txt,cmake,docs,engine,fixtures,replay,properties,stress} "$scratch/$1/source"
}

programs_of() {
  case $1 in
    fixtures) echo ringside ;;
    properties) echo ringside-engine-tests ringside-profiler-tests ringside-properties ;;
    explorer) echo ringside-explore ;;
    hunted-stress) echo ringside-stress ;;
    *) echo "ringside-$1" ;;
  esac
}

# hunt_and_rerun COMMAND...: fails only when the hunt finds a failure, and each of 20 reruns shows it.
hunt_and_rerun() {
  local ringside=$root/build/release/bin/ringside again
  "$ringside" hunt --runs 300 -o found.schedule -- "$@"
  (($? == 1)) || return 0
  for again in {1..20}; do
    "$ringside" rerun found.schedule -- "$@" >/dev/null 2>rerun.log
    (($? == 1)) && ! grep -q 'no longer fits' rerun.log || { echo "rerun $again differs" && return 0; }
  done
  return 1
}
export -f hunt_and_rerun
export root

# run_program SECONDS PROGRAM LAYER, in a build folder. It stops at the first failure.
run_program() {
  local limited=(timeout --kill-after=5 "$1") program=$PWD/bin/$2
  case $2 in
    ringside) "${limited[@]}" "$program" replay "$root/fixtures" ;;
    ringside-stress)
      if [[ $3 == stress ]]; then
        "${limited[@]}" "$program" --seconds 6
      else
        "${limited[@]}" bash -c 'hunt_and_rerun "$0" --hunted' "$program"
      fi
      ;;
    ringside-explore)
      "${limited[@]}" bash -eo pipefail -c 'names=$("$0" list | grep -Eo "^(ring|lane|capture)-[^ ]*")
        for name in $names; do "$0" run "$name"; done' "$program"
      ;;
    *) "${limited[@]}" "$program" --gtest_fail_fast ;;
  esac
}

# run_layer LAYER LOG: sets `outcome` to passed, failed, hung or unbuilt.
# A program's first run is its control. A later run has hung when it takes several times as long.
run_layer() {
  local build=$scratch/$1/build program limit start
  for program in $(programs_of "$1"); do
    if ! CCACHE_BASEDIR=$scratch/$1 ninja -C "$build" -j "$(nproc)" "$program" >"$2" 2>&1; then
      # A static_assert in a test is a test.
      if grep -q 'properties/.*static assertion failed' "$2"; then outcome=failed; else outcome=unbuilt; fi
      return
    fi
    limit=$((4 * ${control_seconds[$1/$program]:-300} + 30)) start=$SECONDS
    if ! (cd "$build" && run_program "$limit" "$program" "$1") >"$2" 2>&1 </dev/null; then
      if ((SECONDS - start >= limit)); then outcome=hung; else outcome=failed; fi
      return
    fi
    : "${control_seconds[$1/$program]:=$((SECONDS - start))}"
  done
  outcome=passed
}

# Builds a layer with no patch, and requires that it passes.
run_control() {
  local folder=$scratch/$1 start=$SECONDS patched flags=(-DCMAKE_CXX_FLAGS=-Og)
  [[ $1 != hunted-stress ]] || flags=("-DCMAKE_CXX_FLAGS=-Og -g1 -fsanitize=thread" -DRINGSIDE_SANITIZER=thread)
  [[ $1 != hunted-stress ]] || build release ringside
  mkdir -p "$folder/source"
  restore_sources "$1"
  # What is compiled alone is linked after the units, and imports.cpp must still be the last of the hooks.
  patched=$({ files_of "${all_patches[@]}" && echo replay/explore/hooks/imports.cpp; } | sort -u | sed "s|^|$folder/source/|" | paste -sd ';')
  # -Og, since most patches recompile one file and then spend their time in the tests.
  cmake -S "$folder/source" -B "$folder/build" -G Ninja "${flags[@]}" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_PROJECT_INCLUDE="$root/cmake/compile_alone.cmake" -DRINGSIDE_COMPILE_ALONE="$patched" >/dev/null
  run_layer "$1" "$folder/control.log"
  [[ $outcome == passed ]] || { tail -n 40 "$folder/control.log" && echo "mutants: $1 fails with no patch: $outcome" && exit 1; }
  echo "mutants: $1 passes with no patch ($((SECONDS - start)) s)"
}

# try_patch LAYER PATCH: unless the layer passes, prints the verdict and keeps its kind in $results.
try_patch() {
  local layer=$1 patch=$2 name expected kind verdict start=$SECONDS
  name=$(name_of "$patch") expected=$(header "$patch" Layer)
  apply "$patch" "$scratch/$layer/source" >/dev/null
  run_layer "$layer" "$results/$name.log"
  restore_sources "$layer"
  case $outcome/$(header "$patch" Hangs) in
    passed/*) return ;;
    failed/*) kind=caught verdict="caught by $layer" ;;
    hung/yes) kind=hung verdict="times out in $layer, as it says" ;;
    hung/*) kind=failed verdict="TIMES OUT in $layer, and does not say \`Hangs: yes\`" ;;
    unbuilt/*) kind=failed verdict="DOES NOT COMPILE" && cat "$results/$name.log" ;;
  esac
  [[ $layer == "$expected" || -n $only_layer ]] || verdict+="; its own layer, $expected, missed it"
  echo "$kind" >"$results/$name.verdict"
  printf '  %-48s %4d s  %s\n' "$name" $((SECONDS - start)) "$verdict"
}

# try_patches LAYER own|others: the patches with no verdict yet that name this layer, or those that name another.
try_patches() {
  local layer=$1 patch whose chosen=()
  for patch in "${patches[@]}"; do
    if [[ $(header "$patch" Layer) == "$layer" ]]; then whose=own; else whose=others; fi
    [[ $whose != "$2" || -f $results/$(name_of "$patch").verdict ]] || chosen+=("$patch")
  done
  ((${#chosen[@]})) || return 0
  run_control "$layer"
  for patch in "${chosen[@]}"; do try_patch "$layer" "$patch"; done
}

check_patch() {
  local output
  [[ " ${layers[*]} " == *" $(header "$1" Layer) "* ]] ||
    { echo "mutants: $1 needs a line \`Layer: NAME\`, with one of: ${layers[*]}" && exit 1; }
  output=$(apply "$1" "$root" --dry-run 2>&1) || { echo "$output" && echo "mutants: $1 does not apply" && exit 1; }
}

need_packages "${build_packages[@]}" "${test_packages[@]}" patch rsync
use_ccache
all_patches=("$root"/fixtures/mutants/*.patch)
only_checks=0 only_layer=
[[ ${1:-} != --linearize ]] || { only_layer=linearize-tests && set -- "${concurrent[@]}"; }
[[ ${1:-} != --check ]] || { only_checks=1 && shift; }
[[ ${1:-} != --sample ]] || set -- "${sample[@]}"
(($#)) || set -- "${all_patches[@]}"
patches=()
for patch; do
  [[ $patch == */* ]] || patch=$root/fixtures/mutants/${patch%.patch}.patch
  [[ -f $patch ]] || { echo "mutants: there is no $patch" >&2 && exit 2; }
  patches+=("$patch")
done
for patch in "${all_patches[@]}" "${patches[@]}"; do check_patch "$patch"; done
echo "mutants: all ${#all_patches[@]} patches apply"
((!only_checks)) || exit 0
[[ -z $only_layer ]] || layers=("$only_layer")
# Patches of one file follow each other, so that what depends on it is restored once.
mapfile -t patches < <(for patch in "${patches[@]}"; do echo "$(files_of "$patch" | paste -sd ,) $patch"; done | sort -u | cut -d ' ' -f 2-)
rm -rf "$results"
mkdir -p "$results"

# A layer for each core, the dearest first. The stress run needs the cores to itself, or its threads may never meet.
broken=0 running=0
for layer in $(printf '%s\n' "${layers[@]}" | grep -vx stress | tac); do
  if ((running == $(nproc))); then wait -n || broken=1; else running=$((running + 1)); fi
  try_patches "$layer" own &
done
for (( ; running > 0; running--)); do wait -n || broken=1; done
((!broken)) || exit 1
[[ -n $only_layer ]] || try_patches stress own
for layer in "${layers[@]}"; do try_patches "$layer" others; done

declare -A count=([caught]=0 [hung]=0 [failed]=0)
for patch in "${patches[@]}"; do
  verdict=$results/$(name_of "$patch").verdict
  [[ -f $verdict ]] || { echo failed >"$verdict" && printf '  %-48s         SURVIVED\n' "$(name_of "$patch")"; }
  ((++count[$(<"$verdict")]))
done
echo "mutants: ${count[caught]} caught and ${count[hung]} timed out as declared; each one's output is in ${results#"$root"/}"
echo "$((count[caught] + count[hung])) passed, ${count[failed]} failed"
((count[failed] == 0))
