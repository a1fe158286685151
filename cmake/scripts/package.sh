#!/usr/bin/env bash
# Gets Ringside in each way that a user can, and builds and runs properties/consumer outside the checkout.
# With --all, FetchContent also builds the explorer and the command, which takes minutes.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
need_packages catch2 doctest-dev dpkg-dev file git pkgconf
build release all

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/properties/consumer" .
engine_only=()
for package in Boost CLI11 fmt nlohmann_json TBB ZLIB zstd; do engine_only+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON"); done

# consume FOLDER CMAKE_ARGUMENT...
consume() {
  { cmake -S consumer -B "$1" -G Ninja --no-warn-unused-cli "${@:2}" && ninja -C "$1" &&
    ctest --test-dir "$1" --output-on-failure --no-tests=error; } >log 2>&1 || { cat log && exit 1; }
}

# use_command RINGSIDE FOLDER: on what the consumer in that folder wrote.
use_command() {
  local expected summary
  summary=$("$1" replay --fail-on any --top 30 "$2/surface.ringside")
  for expected in plugin-lock plugin-scope early-lock before-exit; do
    [[ $summary == *$expected* ]] || { echo "$summary" && echo "package: the capture lacks $expected" && exit 1; }
  done
  "$1" record -o recorded.ringside -- "$root/build/release/bin/ringside-word-count" fixed >/dev/null
  "$1" report recorded.ringside -o recorded.html
  grep -q totals_mutex recorded.html
  "$1" hunt --runs 2 -- "$root/build/release/bin/ringside-hunted-tsan" publish >/dev/null
}

cmake --install "$root/build/release" --prefix installed >/dev/null
for header in installed/include/ringside/*.hpp; do
  grep -qr "<ringside/${header##*/}>" consumer || { echo "package: the consumer does not use ${header##*/}" && exit 1; }
done
consume with-installed -DCMAKE_PREFIX_PATH="$work/installed" -DWITH_CHECK=ON -DWITH_HUNT=ON -DRINGSIDE_RAPIDCHECK_LIBRARY=OFF
consume with-installed -DWITH_LAWS=ON -DWITH_FRAMEWORKS=ON -URINGSIDE_RAPIDCHECK_LIBRARY
use_command installed/bin/ringside with-installed
export PKG_CONFIG_PATH=$work/installed/lib/pkgconfig
c++ -std=c++20 consumer/check.cpp $(pkg-config --cflags --libs ringside-check) -o check-by-pkg-config
./check-by-pkg-config >log 2>&1 || { cat log && exit 1; }
echo "package: cmake --install works, with CMake and with pkg-config"

cpack --config "$root/build/release/CPackConfig.cmake" -B packed >/dev/null
mkdir archive && tar -xf packed/*.tar.gz -C archive --strip-components=1
dpkg-deb --extract packed/*.deb deb
for prefix in archive deb/usr; do
  consume "with-${prefix%/*}" -DCMAKE_PREFIX_PATH="$work/$prefix" "${engine_only[@]}"
  use_command "$prefix/bin/ringside" "with-${prefix%/*}"
done
echo "package: the archive and the .deb work, and the engine needs no other package"

# The tree as it is, committed or not.
git init -q --bare repository
(cd "$root" && export GIT_DIR=$work/repository GIT_WORK_TREE=$root && git add -A &&
  git -c user.name=test -c user.email=test@localhost commit -qm tree && git tag tree)
consume fetched -DRINGSIDE_GIT="file://$work/repository" "${engine_only[@]}"
use_command installed/bin/ringside fetched
if [[ ${1:-} == --all ]]; then
  consume fetched-check -DRINGSIDE_GIT="file://$work/repository" -DWITH_CHECK=ON -DWITH_LAWS=ON
  consume fetched-check -DRINGSIDE_BUILD_TOOLS=ON
  use_command fetched-check/_deps/ringside-build/bin/ringside fetched-check
fi
echo "package: FetchContent works"
