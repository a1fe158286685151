#!/usr/bin/env bash
# Fuzzes each reader, or those named, from our own fixtures. A fault is saved as a fixture. Files are replayed instead.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"

if [[ -f ${1:-} ]]; then
  build asan ringside-fuzz-replay
  exec "$root/build/asan/bin/ringside-fuzz-replay" "$@"
fi
seconds=600
[[ ${1:-} != --seconds ]] || { seconds=${2:?needs a number} && shift 2; }
(($#)) || set -- text binary schedule hunt sched optick perfetto

need_packages clang-19 libclang-rt-19-dev llvm-19
build release ringside-whole
build fuzz ringside-fuzz
cd "$root"

seed() {
  local reader=$1 corpus=$2 log
  case $reader in
    text) cp fixtures/*/*.replay "$corpus" ;;
    schedule | hunt) cp fixtures/*/*.schedule "$corpus" ;;
    sched) cp fixtures/foreign/*.txt "$corpus" ;;
    optick) cp fixtures/foreign/*.opt "$corpus" ;;
    binary)
      cp fixtures/*/*.ringside "$corpus"
      for log in fixtures/{locks,sched,gaps,formats}/*.replay; do
        grep -q 'expect refusal' "$log" || build/release/bin/ringside convert "$log" -o "$corpus/${log##*/}.ringside"
      done
      ;;
    perfetto)
      cp fixtures/foreign/*.pftrace "$corpus"
      for log in fixtures/sched/*.replay; do build/release/bin/ringside convert "$log" -o "$corpus/${log##*/}.pftrace"; done
      ;;
    *) echo "fuzz: no reader is named $reader" >&2 && return 2 ;;
  esac
}

fuzz() {
  local reader=$1 work=build/fuzz/$1
  mkdir -p "$work/corpus"
  rm -f "$work/fault"
  seed "$reader" "$work/corpus"
  if RINGSIDE_READER=$reader build/fuzz/bin/ringside-fuzz -seed="${RINGSIDE_SEED:-1}" -max_total_time="$seconds" \
    -max_len=8192 -timeout=10 -print_funcs=0 -rss_limit_mb=3000 -exact_artifact_path="$work/fault" "$work/corpus" 2>"$work/log"; then
    echo "$reader: no fault; seed ${RINGSIDE_SEED:-1}, $(tail -n 1 "$work/log")"
    return
  fi
  grep -v '^#[0-9]' "$work/log" | tail -n 40
  local fixture
  fixture=fixtures/fuzz/$reader/$(sha1sum <"$work/fault" | cut -c -8).base64
  mkdir -p "${fixture%/*}"
  { echo "# Say here what went wrong, and name the file for it." && base64 "$work/fault"; } >"$fixture"
  printf '%s: FAILED; to replay it:\n  ./dev fuzz %s\n' "$reader" "$fixture"
  return 1
}

export seconds
export -f seed fuzz
printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 bash -ec 'fuzz "$0"'
