#!/usr/bin/env bash
# Plants each fault of properties/mutants in a scratch copy, and requires that the test which it names fails.
#   (nothing) | NAME...     all mutants, or those named
#   --changed [COMMIT]      those whose own file or whose source file differs from COMMIT
#   --check                 only that each one's text is found
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"
scratch=$root/build/mutants

field() { sed -n "s/^$2: //p" "$1"; }

# Prints the source file with the mutant's replacements made. Each `-` text must occur in it exactly once.
mutated_source() {
  local text line old
  text=$(<"$(field "$1" File)")
  while IFS= read -r line; do
    case $line in
      '- '*) old=${line:2} ;;
      '+'*)
        [[ $text == *"$old"* && ${text#*"$old"} != *"$old"* ]] ||
          { echo "$1: this is not in $(field "$1" File) exactly once: $old" >&2 && return 1; }
        text=${text/"$old"/"${line:2}"}
        ;;
    esac
  done < <(tr -d '\r' <"$1")
  [[ -n ${old:-} && -n $(field "$1" Test) ]] || { echo "$1: it needs a \`Test:\` line and a replacement" >&2 && return 1; }
  printf '%s\n' "$text"
}

# Without a commit: what is not yet on the upstream branch, or else the last commit.
changed_mutants() {
  local base=${1:-$(git merge-base HEAD '@{upstream}' 2>/dev/null || true)} changed mutant
  [[ -n ${1:-} || (-n $base && $base != $(git rev-parse HEAD)) ]] || base=HEAD~
  changed=$(git diff --name-only "$base" -- && git ls-files --others --exclude-standard)
  for mutant in "${all[@]}"; do
    ! grep -qxF -e "$mutant" -e "$(field "$mutant" File)" <<<"$changed" || echo "$mutant"
  done
}

# Compares by content and keeps the times of what did not change, so that only the mutated file is compiled again.
restore_sources() {
  rsync --recursive --links --checksum --delete CMakeLists.txt cmake docs engine fixtures replay properties stress "$scratch/source"
}

configure_scratch() {
  local alone
  mkdir -p "$scratch/source" "$scratch/logs"
  restore_sources
  # imports.cpp must be linked last of the hooks. Files compiled alone come after the unity files, so it must be one.
  alone=$({ sed -n 's/^File: //p' "${all[@]}" && echo replay/explore/hooks/imports.cpp; } | sort -u |
    sed "s|^|$scratch/source/|" | paste -sd ';')
  cmake -S "$scratch/source" -B "$scratch/build" -G Ninja -DCMAKE_CXX_FLAGS=-O0 -DRINGSIDE_PRECOMPILE=ON -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_PROJECT_INCLUDE="$root/cmake/compile_alone.cmake" \
    -DRINGSIDE_COMPILE_ALONE="$alone" >/dev/null
}

# A test's name starts with its target, less the project's name.
build_test() { ninja -C "$scratch/build" -j "$(nproc)" "ringside-${1%%/*}"; }

# Sets `outcome`. A test counts as failed only if it fails twice in a row. A timeout does not count.
run_test() {
  local output pattern
  pattern=^$(sed 's/[^[:alnum:]_/-]/\\&/g' <<<"$1")\$
  outcome=passed
  output=$(ctest --test-dir "$scratch/build" --tests-regex "$pattern" --no-tests=error --repeat until-pass:2 \
    --output-on-failure 2>&1 </dev/null) || outcome=failed
  case $output in
    *'No tests were found'* | *'***Not Run'* | *'***Skipped'*) outcome='did not run' ;;
    *'***Timeout'*) outcome='timed out' ;;
    *'***Failed'* | *'***Exception'*) [[ $outcome == failed ]] || outcome='failed only once in two runs' ;;
  esac
  echo "$output"
}

# try TEST: builds and runs it, and sets `outcome`.
try() { if build_test "$1"; then run_test "$1"; else outcome='does not compile'; fi; }

all=(properties/mutants/*.mutant)
for mutant in "${all[@]}"; do mutated_source "$mutant" >/dev/null; done
echo "mutants: all ${#all[@]} fit the sources"
chosen=()
case ${1:-} in
  --check) exit 0 ;;
  --changed) names=$(changed_mutants "${2:-}") && mapfile -t chosen < <(printf %s "$names") ;;
  '') chosen=("${all[@]}") ;;
  *) for name; do chosen+=("properties/mutants/$(basename "$name" .mutant).mutant"); done ;;
esac
((${#chosen[@]})) || { echo "mutants: no file that has one was changed" && exit 0; }
for mutant in "${chosen[@]}"; do [[ -f $mutant ]] || { echo "mutants: there is no $mutant" >&2 && exit 2; }; done

need_packages "${build_packages[@]}" "${test_packages[@]}" rsync
use_ccache
configure_scratch
for test in $(sed -n 's/^Test: //p' "${chosen[@]}" | sort -u); do
  try "$test" >"$scratch/logs/control.log" 2>&1
  [[ $outcome == passed ]] || { tail -n 40 "$scratch/logs/control.log" && echo "mutants: with no fault, $test $outcome" && exit 1; }
done
echo "mutants: their tests pass with no fault planted"

# Mutants of one file follow each other, so that what depends on it is restored once.
mapfile -t chosen < <(grep -H '^File: ' "${chosen[@]}" | sort -t : -k 3 -s | cut -d : -f 1)
missed=0
for mutant in "${chosen[@]}"; do
  name=$(basename "$mutant" .mutant) file=$(field "$mutant" File) start=$SECONDS verdict=caught
  mutated_source "$mutant" >"$scratch/source/$file"
  for test in $(field "$mutant" Test); do
    try "$test" >"$scratch/logs/$name.log" 2>&1
    [[ $outcome == failed ]] || { verdict="NOT CAUGHT: $test $outcome; see build/mutants/logs/$name.log" && break; }
  done
  cp "$file" "$scratch/source/$file"
  [[ $verdict == caught ]] || missed=$((missed + 1))
  printf '  %-48s %4d s  %s\n' "$name" $((SECONDS - start)) "$verdict"
done
echo "$((${#chosen[@]} - missed)) passed, $missed failed"
((missed == 0))
