#!/usr/bin/env bash
# clang-format and clang-tidy over all C++. --fix reformats.
# clang-tidy reads each target as one unity file, as the build does. Files that are named are read one at a time.
# --each reads every file alone, and looks only for what a unity build hides: a missing include, a compiler's warning
# about something unused, and the checks in `hidden_in_a_unit`.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

# Version 19, because 14 rejects parts of libstdc++ 12.
need_packages "${build_packages[@]}" catch2 clang-format-19 clang-tidy-19 libclang-rt-19-dev
mapfile -t files < <(find docs engine replay properties stress -name '*.cpp' -o -name '*.hpp' | sort)
hidden_in_a_unit=bugprone-forward-declaration-namespace,bugprone-suspicious-include,misc-unused-using-decls,readability-duplicate-include
preset=debug checks=()
case ${1:-} in
  --fix) exec clang-format-19 -i "${files[@]}" ;;
  --each) checks=("--checks=-*,$hidden_in_a_unit") ;;
  "") preset=lint ;;
  *) files=("$@") ;;
esac

clang-format-19 --dry-run --Werror "${files[@]}"
configure $preset
ninja -C build/$preset --quiet build.ninja >/dev/null
# The build's own commands, without what only g++ understands. clang 19 also objects to libstdc++ 12's stable_sort.
commands=build/$preset/for-clang
mkdir -p $commands
sed -E 's/ -(-param=[^ ]*|Wno-tsan|B[^ ]*assembler.|mstringop-strategy=libcall|fno-ipa-icf|fno-crossjumping|fno-tree-tail-merge|fno-reorder-blocks-and-partition|fno-semantic-interposition)//g' \
  build/$preset/compile_commands.json >$commands/compile_commands.json
# The consumer is another project, so its commands are guessed, and lack the public headers.
tidy() {
  xargs -r -d '\n' -P "$(nproc)" -n 1 clang-tidy-19 -p $commands --quiet --extra-arg=-Werror --extra-arg=-Wno-deprecated-declarations \
    --extra-arg=-I"$root"/{replay/{explore,linearize},engine/{base,capture,clock,ring}}/include "$@" 2>&1 | sed '/warnings\? generated\.$/d'
}

mapfile -t units < <(sed -n 's|^ *"file": "\(.*/Unity/.*\)",\?$|\1|p' $commands/compile_commands.json)
if ((${#units[@]})); then
  ninja -C build/$preset --quiet replay/report/page_source.cpp >/dev/null
  printf '%s\n' "${units[@]}" | tidy --checks=-bugprone-suspicious-include
fi
for file in "${files[@]}"; do
  [[ $file != *.cpp ]] || grep -qF "\"$root/$file\"" /dev/null "${units[@]}" || echo "$file"
done | tidy "${checks[@]}"
echo "lint: ${#files[@]} files are clean"
