#!/usr/bin/env bash
# The other toolchains, or those named: clang builds and tests all, aarch64 runs under qemu-user, and mingw only links.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
cd "$root"

port_clang() {
  need_packages clang-19 "${test_packages[@]}"
  build clang all
  ctest --preset clang --parallel "$(nproc)"
}

# Unpacked and not installed, so that the system gains no second architecture.
unpack_arm_libraries() {
  local folder=$1 link
  rm -rf "$folder.new"
  mmdebstrap --quiet --mode=chrootless --variant=extract --architectures=arm64 \
    --include="libstdc++-12-dev ${library_packages[*]}" bookworm "$folder.new"
  find "$folder.new" -type l -lname '/*' | while read -r link; do ln -sfrn "$folder.new$(readlink "$link")" "$link"; done
  mv "$folder.new" "$folder"
}

port_aarch64() {
  need_packages g++-aarch64-linux-gnu qemu-user mmdebstrap
  [[ -d build/aarch64-root ]] || unpack_arm_libraries "$root/build/aarch64-root"
  build aarch64 ringside ringside-engine-tests ringside-properties
  ctest --test-dir build/aarch64 --output-on-failure --no-tests=error --parallel "$(nproc)" \
    --tests-regex '^(fixtures|engine-tests|properties)/'
}

port_mingw() {
  need_packages g++-mingw-w64-x86-64-posix
  build mingw all
  cmake --install build/mingw --prefix build/mingw/prefix >/dev/null
  cmake -S properties/consumer -B build/mingw/consumer -G Ninja -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix -DCMAKE_PREFIX_PATH="$root/build/mingw/prefix" >/dev/null
  ninja -C build/mingw/consumer surface
  x86_64-w64-mingw32-objdump -p build/mingw/consumer/surface.exe | grep QueryPerformanceCounter >/dev/null
}

(($#)) || set -- clang aarch64 mingw
for port; do
  [[ $(type -t "port_$port") == function ]] || { echo "ports: choose from clang, aarch64 and mingw" >&2 && exit 2; }
  "port_$port"
  echo "ports: $port is fine"
done
