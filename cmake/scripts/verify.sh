#!/usr/bin/env bash
# Every check at full length, or the steps named. It goes on past a failure, keeps each step's log, and ends with a table.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

steps=(workflow test browser manual package orders tsan hunt asan coverage mutants linearize clang aarch64 mingw bookworm trixie lint lint-each)
# These have build folders of their own and measure no time. At the lowest priority, they use the cores that the other
# steps leave idle while they download, install or run one test at a time.
background_steps=(lint lint-each mingw)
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
  ./dev stress asan --seconds 20
  ctest --preset asan --parallel "$(nproc)"
}

perform() {
  case $1 in
    workflow) lint_workflow ;;
    test) ./dev test --long ;;
    package) ./dev package --all ;;
    tsan) ./dev stress tsan --seconds 20 ;;
    hunt) ./dev stress hunt ;;
    asan) test_under_asan ;;
    clang | aarch64 | mingw) ./dev ports "$1" ;;
    bookworm | trixie) ./dev fresh "$1" ;;
    linearize) ./dev mutants --linearize ;;
    lint-each) ./dev lint --each ;;
    *) ./dev "$1" ;;
  esac
}

# Prints the step's row of the table, and keeps it.
run_step() {
  local start=$SECONDS status verdict=passed
  # Not as `perform || ...`, which would turn off `set -e` inside the step.
  set +e
  (set -e && perform "$1") >"$logs/$1.log" 2>&1 </dev/null
  status=$?
  set -e
  ((status == 0)) || verdict="FAILED; see $logs/$1.log"
  printf '  %-10s %5d s  %s\n' "$1" $((SECONDS - start)) "$verdict" | tee "$logs/$1.row"
}

is_among() { [[ " ${*:2} " == *" $1 "* ]]; }

for step; do
  is_among "$step" "${steps[@]}" || { echo "verify: choose from ${steps[*]}" >&2 && exit 2; }
done
(($#)) || set -- "${steps[@]}"
export RINGSIDE_WARNINGS_AS_ERRORS=ON
use_ccache
mkdir -p $logs
for step; do rm -f "$logs/$step".{log,row}; done
echo "verify: each step writes its log in $logs"

# Bash makes a background job ignore Ctrl-C, so this one gets a process group of its own, which is ended on the way out.
set -m
(
  renice -n 19 -p $BASHPID >/dev/null
  for step; do ! is_among "$step" "${background_steps[@]}" || run_step "$step"; done
) </dev/null &
background=$!
set +m
trap 'kill -- -$background 2>/dev/null || true' EXIT
for step; do is_among "$step" "${background_steps[@]}" || run_step "$step"; done
wait $background || true
trap - EXIT

failed=0
printf '\n  %-10s %7s  %s\n' step time verdict
for step; do
  cat "$logs/$step.row" && grep -q 'passed$' "$logs/$step.row" || failed=$((failed + 1))
done
echo "$(($# - failed)) passed, $failed failed, in $((SECONDS / 60)) min $((SECONDS % 60)) s"
((failed == 0))
