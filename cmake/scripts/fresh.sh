#!/usr/bin/env bash
# In a minimal Debian root: runs the README's two commands, and then, in another, installs the package and uses it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
. "$root/cmake/scripts/common.sh"
need_packages debootstrap dpkg-dev file git
build release all

as_root=()
((EUID == 0)) || as_root=(sudo)
work=$(mktemp -d)
trap '"${as_root[@]}" rm -rf --one-file-system "$work"' EXIT

# In a mount namespace of its own, so that nothing stays mounted.
inside() {
  "${as_root[@]}" unshare --mount bash -ec 'mount --rbind /dev "$0/dev"; mount --rbind /proc "$0/proc"
    exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin bash -ec "$1"' "$work/$1" "$2"
}

"${as_root[@]}" debootstrap --variant=minbase bookworm "$work/source" >/dev/null
"${as_root[@]}" cp /etc/hosts "$work/source/etc/hosts"
# Installing a server for the tests must not start it.
inside source 'printf "#!/bin/sh\nexit 101\n" >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d'
"${as_root[@]}" cp -a "$work/source" "$work/package"

(cd "$root" && tar --create --exclude=./build --exclude=./.git .) | inside source 'mkdir /ringside; tar -x -C /ringside'
inside source "cd /ringside; $(awk '/^```sh$/ { on = 1; next } on && /^```$/ { exit } on' "$root/README.md")"

cpack --config "$root/build/release/CPackConfig.cmake" -G DEB -B "$work/deb" >/dev/null
inside package 'cat >/ringside.deb' <"$work"/deb/*.deb
inside package 'apt-get update -qq; apt-get install -y -qq --no-install-recommends /ringside.deb >/dev/null
  ringside record -o run.ringside -- sort /etc/passwd >/dev/null
  ringside replay run.ringside | tail -n 1
  ringside report run.ringside -o run.html; test -s run.html'
echo "fresh: the README's commands and the package work in a minimal Debian"
