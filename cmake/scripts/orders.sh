#!/usr/bin/env bash
# Fails unless each memory order above relaxed in the engine has a scenario that fails when that order is weakened.
#
# The orders are listed from the source, so one that no scenario reaches is a failure too. Signal fences are only
# counted: they bind the compiler and not the processor, so the memory model has nothing to say about them.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"
scratch=$root/build/orders
explore=$root/build/release/bin/ringside-explore

# Prints FILE:LINE for each order that is spelt out. This reads the text, so it sees the code of other platforms too.
written_orders() {
  find engine -name '*.[ch]pp' -exec awk '
    { sub(/\/\/.*/, ""); gsub(/atomic_signal_fence\([^)]*\)|memory_order(_|::)relaxed|__ATOMIC_RELAXED/, "") }
    { for (count = gsub(/memory_order(_|::)|__ATOMIC_|__sync_/, ""); count > 0; --count) print FILENAME ":" FNR }' {} +
}

# Prints FILE:LINE for each operation that is seq_cst by default: an omitted argument, an operator or a conversion.
default_orders() {
  local atomic='cxxRecordDecl(matchesName("^::std::(__)?atomic"))'
  local operator="callee(cxxMethodDecl(ofClass($atomic), matchesName(\"::operator\")))"
  local omitted='hasAnyArgument(cxxDefaultArgExpr(hasType(enumDecl(hasName("::std::memory_order")))))'
  local function='callee(functionDecl(matchesName("^::std::atomic_[a-z_]+$"), unless(matchesName("_(explicit|fence)$"))))'
  local includes=(engine/*/include)
  find engine -name '*.[ch]pp' | sort | sed 's/.*/#include "&"/' >"$scratch/engine.cpp"
  clang-query-19 -c "match callExpr(unless(isExpansionInSystemHeader()), anyOf($operator, $omitted, $function))" \
    "$scratch/engine.cpp" -- -std=c++20 -w -I. "${includes[@]/#/-I}" >"$scratch/query.log" 2>&1 &&
    ! grep -q 'error:' "$scratch/query.log" && grep -Eq '^[0-9]+ match(es)?\.$' "$scratch/query.log" ||
    { cat "$scratch/query.log" >&2 && echo "orders: clang-query could not read the engine" >&2 && exit 1; }
  sed -nE 's|^(.*/)?(engine/[^:]+:[0-9]+:[0-9]+): note: "root" binds here|\2|p' "$scratch/query.log" | sort -u | cut -d: -f1,2
}

# Writes NAME.audit for each scenario of the engine.
audit_scenarios() {
  "$explore" list | grep -Eo '^(ring|lane|capture)-[^ ]+' |
    RINGSIDE_SHARD=1/1 RINGSIDE_FAILURES=$scratch/failures xargs -P "$(nproc)" -I{} \
      sh -c '"$0" audit "$1" >"$2" || { cat "$2" && echo "orders: $1 fails with no order weakened" && exit 1; }' \
      "$explore" {} "$scratch/{}.audit"
}

# Compares the audits with the orders in the source. An order counts as needed only if an audit has a schedule that
# fails when it is weakened.
judge() {
  awk '
    function base(path) { sub(/.*\//, "", path); return path }
    function report(place, what, verdict) { printf "  %-26s %-34s %s\n", place, what, verdict | "sort -V" }
    function fail(place, what, verdict) { report(place, what, "FAILED: " verdict); ++failed }
    FILENAME ~ /files$/ { is_engine[base($0)]; next }
    FILENAME ~ /source$/ { ++in_source[base($0)]; next }
    /^  [^ ]+:[0-9]+ / {
      site = ""
      if (!(substr($1, 1, index($1, ":") - 1) in is_engine)) next
      key = $1 SUBSEP ($2 == "failed" ? $2 " " $3 " " $4 : $2 " " $3)
      if (!(key in witness)) { witness[key] = ""; ++reached[$1] }
      if ($NF == "needed") site = key
    }
    /^ +any weaker: / && site != "" && witness[site] == "" { witness[site] = base(FILENAME); sub(/\.audit$/, "", witness[site]) }
    END {
      for (key in witness) {
        split(key, part, SUBSEP)
        if (!(part[1] in in_source)) fail(part[1], part[2], "not in the list from the source; spell the order out on this line")
        else if (witness[key] == "") fail(part[1], part[2], "no scenario fails when it is weakened")
        else { report(part[1], part[2], "needed by " witness[key]); ++passed }
      }
      for (place in in_source) {
        if (!(place in reached)) fail(place, "", "no scenario reaches it")
        else if (reached[place] < in_source[place]) fail(place, "", "give each operation a line of its own")
      }
      close("sort -V")
      printf "%d passed, %d failed\n", passed, failed
      exit (failed > 0 || passed == 0)
    }' "$scratch/files" "$scratch/source" "$scratch"/*.audit
}

need_packages clang-tools-19
build release ringside-explore
rm -rf "$scratch"
mkdir -p "$scratch"
# An audit names a file without its folder.
twins=$(find engine properties/scenarios -name '*.[ch]pp' -printf '%f\n' | sort | uniq -d)
[[ -z $twins ]] || { echo "orders: two files are named $twins" >&2 && exit 1; }
find engine -name '*.[ch]pp' >"$scratch/files"
written_orders >"$scratch/source"
default_orders >>"$scratch/source"
audit_scenarios
echo "orders: $(grep -r 'atomic_signal_fence(' engine | wc -l) signal fences are outside the memory model, and not audited"
judge
