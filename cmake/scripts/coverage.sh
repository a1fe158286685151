#!/usr/bin/env bash
# Reports line and branch coverage for each folder. It fails unless the tests reach every line of the engine, and at
# least the stated share of the lines of each other folder. build/coverage/unreached.txt lists the rest.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

least_percent=(engine=100 replay/analysis=90 replay/check=90 replay/explore=90 replay/linearize=90 replay/hunt=90 replay/record=90)

need_packages gcovr "${test_packages[@]}"
build coverage ringside-tests
find build/coverage -name '*.gcda' -delete
# The slow tests are left out: in an unoptimised coverage build they take minutes each.
RINGSIDE_EFFORT=0.25 ctest --preset coverage --parallel "$(nproc)" --exclude-regex "$(listed_in slow_tests.txt)"
# Only these slow tests cover the explorer's parallel jobs and the recorder's detection of a standstill.
ctest --preset coverage --parallel "$(nproc)" --tests-regex 'Jobs\.TheResult|RecordedHang\.IsFound'
# A fork or a longjmp can leave a branch with a negative count, which gcovr cannot parse.
gcovr --gcov-ignore-parse-errors --root . --filter engine/ --filter replay/ --exclude-throw-branches --exclude-unreachable-branches \
  --exclude-lines-by-pattern '\s*\}\s*$' -j "$(nproc)" \
  --txt build/coverage/unreached.txt --csv build/coverage/files.csv build/coverage
awk -F , -v wanted="${least_percent[*]}" '
  BEGIN { count = split(wanted, entries, " ") }
  NR > 1 {
    split($1, path, "/")
    folder = path[1] == "engine" ? "engine" : path[1] "/" path[2]
    lines[folder] += $2; lines_reached[folder] += $3; branches[folder] += $5; branches_taken[folder] += $6
  }
  END {
    printf "  %-18s %16s %20s\n", "folder", "lines", "branches"
    for (place = 1; place <= count; ++place) {
      split(entries[place], entry, "=")
      folder = entry[1]
      percent = lines[folder] ? 100 * lines_reached[folder] / lines[folder] : 0
      failed += is_short = percent < entry[2]
      printf "  %-18s %6.1f%% of %5d %10.1f%% of %5d%s\n", folder, percent, lines[folder],
        branches[folder] ? 100 * branches_taken[folder] / branches[folder] : 0, branches[folder],
        is_short ? "  FAILED: under " entry[2] "% of its lines" : ""
    }
    exit failed > 0
  }' build/coverage/files.csv
