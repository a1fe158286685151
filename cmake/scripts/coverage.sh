#!/usr/bin/env bash
# Fails unless the tests and a stress run reach every line of the engine.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

need_packages gcovr "${test_packages[@]}"
build coverage ringside-tests
find build/coverage -name '*.gcda' -delete
ctest --preset coverage --parallel "$(nproc)"
gcovr --root . --filter engine/ --fail-under-line 100 -j "$(nproc)" build/coverage
