#!/usr/bin/env bash
# Follows the manual, or the pages named, as a reader would. A block whose first line is a comment that names a file is
# saved as that file, other C++ is compiled, and each line of shell must succeed or give the `# status N` beside it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
need_packages dpkg-dev file gdb make pkgconf
build release all

(($#)) || set -- "$root/README.md" "$root"/docs/*.md
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOME=$work PATH=$work/.local/bin:$PATH RINGSIDE_ROOT=$root
cmake --install "$root/build/release" --prefix ~/.local >/dev/null

# What a checkout has, and stand-ins for the reader's own program and files.
enter_folder() {
  mkdir -p "$1/build" && cd "$1"
  cp -r "$root"/{docs,fixtures} .
  ln -s "$root/build/release" build/release
  ln -s "$root/build/release/bin/ringside-word-count" server
  ln -s "$root/build/release/bin/ringside-googletest-subject" suite
  printf '#!/bin/sh\nexec build/release/bin/ringside-hunted-plain mutex wrong\n' >tests && chmod +x tests
  cp fixtures/recorded/deadlock.ringside hung.ringside
  for name in run before after; do cp fixtures/recorded/pigz.ringside $name.ringside; done
  cp fixtures/foreign/ftrace.txt trace.txt
  # The verbs that take minutes have CI steps of their own, so here they need only exist.
  cat >dev <<'SCRIPT'
#!/usr/bin/env bash
case $1 in
  run | explore | build) exec "$RINGSIDE_ROOT/dev" "$@" ;;
  bench) exec build/release/bin/ringside-bench build/bench "${@:2}" ;;
  *) "$RINGSIDE_ROOT/dev" help | grep "^  $1 " ;;
esac
SCRIPT
  chmod +x dev
}

# attempt LINE_NUMBER COMMAND
attempt() {
  local expected=0 status=0
  [[ ! $2 =~ \#\ status\ ([0-9]+) ]] || expected=${BASH_REMATCH[1]}
  bash -o pipefail -c "$2" >"$work/output" 2>&1 </dev/null || status=$?
  ((status == expected)) || { cat "$work/output" && echo "$page:$1: status $status, not $expected: $2" && exit 1; }
  steps=$((steps + 1))
}

# follow LANGUAGE FIRST_LINE_NUMBER LINE...
follow() {
  local language=$1 number=$2 line
  if [[ $3 =~ ^(//|#)\ ([A-Za-z_-]+\.[a-z]+)$ ]]; then
    printf '%s\n' "${@:3}" >"${BASH_REMATCH[2]}"
  elif [[ $language == cpp ]]; then
    printf '%s\n' "${@:3}" >snippet.cpp
    attempt "$number" 'g++ -std=c++20 -fsyntax-only -I"$HOME/.local/include" -I"$RINGSIDE_ROOT"/{properties,replay} snippet.cpp'
  elif [[ $language == sh ]]; then
    for line in "${@:3}"; do attempt $((number++)) "$line"; done
  elif [[ -n $language ]]; then
    echo "$page:$number: nothing tests this block; name its file in its first line" && exit 1
  fi
}

for page; do
  mapfile -t lines <"$page"
  steps=0 opened=-1
  (
    enter_folder "$work/${page##*/}"
    for index in "${!lines[@]}"; do
      [[ ${lines[index]} == '```'* ]] || continue
      ((opened >= 0)) || { opened=$index && continue; }
      follow "${lines[opened]#'```'}" $((opened + 2)) "${lines[@]:opened+1:index-opened-1}"
      opened=-1
    done
    echo "manual: ${page##*/}: $steps steps work"
  )
done
