#!/usr/bin/env bash
# Every check at full length, or the steps named. It goes on past a failure, keeps each step's log, and ends with a table.
# A step that has passed is not run again until a file that it reads changes, or with --again.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

# Two run at a time, in this order, so that the short ones fill the end. `bookworm` finds `test`'s objects in the cache.
steps=(mutants coverage package test clang trixie asan lint lint-each browser aarch64 bookworm manual tsan hunt orders mingw workflow)
logs=build/verify

# Debian has no actionlint, so it comes from conda-forge unless it is installed.
lint_workflow() {
  local tools=$root/build/actionlint
  if ! command -v actionlint >/dev/null && [[ ! -d $tools ]]; then
    command -v micromamba >/dev/null || { echo "verify: install actionlint, or micromamba to fetch it" >&2 && exit 1; }
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge actionlint
  fi
  PATH=$PATH:$tools/bin actionlint .github/workflows/*.yml
}

test_under_asan() {
  need_packages "${test_packages[@]}"
  build asan ringside-tests
  ./dev stress asan --seconds 10
  RINGSIDE_EFFORT=0.25 ctest --preset asan --parallel "$(nproc)"
}

perform() {
  case $1 in
    workflow) lint_workflow ;;
    test) ./dev test --long --bare && RINGSIDE_EFFORT=0.25 ./dev test --all --docker ;;
    package) ./dev package --all ;;
    tsan) ./dev stress tsan --seconds 10 ;;
    hunt) ./dev stress hunt ;;
    asan) test_under_asan ;;
    clang | aarch64 | mingw) ./dev ports "$1" ;;
    bookworm | trixie) ./dev fresh "$1" ;;
    lint-each) ./dev lint --each ;;
    *) ./dev "$1" ;;
  esac
}

# A hash of the files that the step reads, and of the compiler's version.
fingerprint() {
  local sources=(dev CMakeLists.txt CMakePresets.json cmake engine) code=(replay properties stress fixtures docs/examples)
  local left_out=(-path properties/mutants)
  case $1 in
    workflow) sources=(.github) ;;
    mingw) sources+=(properties/consumer) ;;
    mutants) sources+=("${code[@]}") left_out=(-false) ;;
    lint | lint-each) sources+=("${code[@]}" .clang-format .clang-tidy) ;;
    manual) sources+=("${code[@]}" README.md docs) ;;
    bookworm | trixie) sources+=("${code[@]}") && readme_commands ;;
    *) sources+=("${code[@]}") ;;
  esac
  g++ --version
  find "${sources[@]}" "${left_out[@]}" -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
}

# Prints the step's row of the table, and keeps it.
run_step() {
  local start=$SECONDS status verdict=passed sources
  sources=$(fingerprint "$1" | sha256sum)
  if [[ -f $logs/$1.passed && $(<"$logs/$1.passed") == "$sources" ]]; then
    verdict='passed earlier, with these sources'
  else
    rm -f "$logs/$1.passed"
    # Not as `perform || ...`, which would turn off `set -e` inside the step.
    set +e
    (set -e && perform "$1") >"$logs/$1.log" 2>&1 </dev/null
    status=$?
    set -e
    if ((status != 0)); then
      verdict="FAILED; see $logs/$1.log"
    elif [[ $(fingerprint "$1" | sha256sum) == "$sources" ]]; then
      echo "$sources" >"$logs/$1.passed"
    else
      verdict='NOT JUDGED: its sources changed while it ran'
    fi
  fi
  printf '  %-10s %5d s  %s\n' "$1" $((SECONDS - start)) "$verdict" | tee "$logs/$1.row"
}

forgets=0
[[ ${1:-} != --again ]] || { forgets=1 && shift; }
for step; do
  [[ " ${steps[*]} " == *" $step "* ]] || { echo "verify: choose from ${steps[*]}" >&2 && exit 2; }
done
(($#)) || set -- "${steps[@]}"
export RINGSIDE_WARNINGS_AS_ERRORS=ON
need_packages "${build_packages[@]}"
use_ccache
mkdir -p $logs
for step; do
  rm -f "$logs/$step.row"
  ((!forgets)) || rm -f "$logs/$step.passed"
done
echo "verify: each step writes its log in $logs"

# A second step uses the cores that the first leaves idle while it downloads, links or runs one test.
# Each gets a process group of its own, which is ended on the way out.
set -m
trap 'for job in $(jobs -p); do kill -- "-$job" 2>/dev/null || true; done' EXIT
for step; do
  (($(jobs -pr | wc -l) < 2)) || wait -n || true
  run_step "$step" </dev/null &
done
wait
set +m

failed=0
printf '\n  %-10s %7s  %s\n' step time verdict
for step; do
  cat "$logs/$step.row" && [[ -f $logs/$step.passed ]] || failed=$((failed + 1))
done
echo "verify: $((SECONDS / 60)) min $((SECONDS % 60)) s"
echo "$(($# - failed)) passed, $failed failed"
((failed == 0))
