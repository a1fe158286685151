#!/usr/bin/env bash
# clang-format and clang-tidy over all C++, or over the files named. --fix reformats.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

# Version 19, because 14 rejects parts of libstdc++ 12.
need_packages clang-format-19 clang-tidy-19 libclang-rt-19-dev
mapfile -t files < <(find docs engine replay properties stress -name '*.cpp' -o -name '*.hpp' | sort)
[[ ${1:-} != --fix ]] || exec clang-format-19 -i "${files[@]}"
(($# == 0)) || files=("$@")

clang-format-19 --dry-run --Werror "${files[@]}"
configure release
ninja -C build/release --quiet build.ninja >/dev/null
# The build's own commands, without what only g++ understands. clang 19 also objects to libstdc++ 12's stable_sort.
mkdir -p build/lint
sed -E 's/ -(Wno-tsan|mstringop-strategy=libcall|fno-ipa-icf|fno-semantic-interposition)//g' \
  build/release/compile_commands.json >build/lint/compile_commands.json
printf '%s\n' "${files[@]}" | sed -n '/\.cpp$/p' |
  xargs -r -P "$(nproc)" -n 1 clang-tidy-19 -p build/lint --quiet --extra-arg=-Wno-deprecated-declarations 2>&1 |
  sed '/warnings\? generated\.$/d'
echo "lint: ${#files[@]} files are clean"
