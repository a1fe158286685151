#!/usr/bin/env bash
# In a minimal Debian root: runs the README's two commands, packs what they built, and builds a user's check with each
# compiler of that suite. Then, in a second minimal root, installs the package and uses it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"

suite=${1:-bookworm}
case $#/$suite in
  [01]/bookworm) compilers=(g++-12) ;;
  1/trixie) compilers=(g++-13 g++-14 clang++-19) ;;
  *) echo "fresh: choose bookworm or trixie" >&2 && exit 2 ;;
esac
need_packages debootstrap

as_root=()
((EUID == 0)) || as_root=(sudo)
work=$(mktemp -d)
trap '"${as_root[@]}" rm -rf --one-file-system "$work"' EXIT
environment=(HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive
  "RINGSIDE_WARNINGS_AS_ERRORS=${RINGSIDE_WARNINGS_AS_ERRORS:-}")
shared_folders=(/dev /proc)

# inside ROOT SCRIPT: in a mount namespace of its own, so that nothing stays mounted.
inside() {
  "${as_root[@]}" unshare --mount bash -ec 'for folder in "${@:2:$1}"; do mount --mkdir --rbind "$folder" "$0$folder"; done
    exec chroot "$0" env -i "${@:$1+2}"' "$work/$1" "${#shared_folders[@]}" "${shared_folders[@]}" "${environment[@]}" bash -ec "$2"
}

install_in() { inside "$1" "apt-get update -qq; apt-get install -y -qq --no-install-recommends ${*:2} >/dev/null"; }

# The checkout has the same path in the root as here, so that the same compiler and headers find their objects in the cache.
# ccache reads every header, so a missing package still shows.
share_ccache() {
  install_in source ccache
  mkdir -p "$CCACHE_DIR"
  shared_folders+=("$(realpath "$CCACHE_DIR")")
  environment+=(CMAKE_CXX_COMPILER_LAUNCHER=/usr/bin/ccache)
  local name
  for name in "${!CCACHE_@}" "${!LANG@}" "${!LC_@}"; do environment+=("$name=${!name}"); done
}

"${as_root[@]}" debootstrap --variant=minbase "$suite" "$work/source" >/dev/null
"${as_root[@]}" cp /etc/hosts "$work/source/etc/hosts"
# Installing a server for the tests must not start it. The root is thrown away, so dpkg need not wait for the disk.
inside source 'printf "#!/bin/sh\nexit 101\n" >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
  echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe-io'
"${as_root[@]}" cp -a "$work/source" "$work/package"

checkout=$(printf %q "$root")
(cd "$root" && tar --create --exclude=./build --exclude=./.git .) | inside source "mkdir -p $checkout; tar -x -C $checkout"
# Share the cache only when run as root. Any other user could not replace the files that root leaves in it.
[[ -z ${CCACHE_DIR:-} || $EUID != 0 ]] || share_ccache
inside source "cd $checkout; $(readme_commands)"
echo "fresh: the README's commands work in a minimal $suite"

install_in source catch2 doctest-dev dpkg-dev file "${compilers[@]/clang++/clang}"
# The package also needs ringside_linearize, which the README's commands do not build.
inside source "ninja -C $checkout/build/release ringside_linearize >/dev/null
  cpack --config $checkout/build/release/CPackConfig.cmake -G DEB -B /packages >/dev/null
  dpkg-deb --extract /packages/*.deb /unpacked"
for compiler in "${compilers[@]}"; do
  inside source "cmake -S $checkout/properties/consumer -B /with-$compiler -G Ninja -DCMAKE_CXX_COMPILER=$compiler \
      -DCMAKE_PREFIX_PATH=/unpacked/usr -DWITH_CHECK=ON -DWITH_FRAMEWORKS=ON >/dev/null
    ninja -C /with-$compiler
    ctest --test-dir /with-$compiler --output-on-failure --no-tests=error"
  echo "fresh: a user's project and its check work with $compiler"
done

inside source 'cat /packages/*.deb' | inside package 'cat >/ringside.deb'
install_in package /ringside.deb
inside package 'ringside record -o run.ringside -- sort /etc/passwd >/dev/null
  ringside replay run.ringside | tail -n 1
  ringside report run.ringside -o run.html; test -s run.html'
echo "fresh: the package works in a minimal $suite"
