# Shared by ./dev and the scripts beside this one. They set $root first.

library_packages=(libcli11-dev libfmt-dev nlohmann-json3-dev libgtest-dev libgmock-dev
  librapidcheck-dev libbenchmark-dev libtbb-dev libboost-context-dev libdw-dev libconcurrentqueue-dev relacy-dev
  libprotozero-dev zlib1g-dev libzstd-dev libzydis-dev catch2 doctest-dev)
build_packages=(g++ cmake ninja-build "${library_packages[@]}")
# The programs that the tests run.
test_packages=(gdb memcached pigz time xz-utils)

# Everything here writes to standard error, so that `./dev run replay --json` prints JSON alone.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    [[ -d $root/build ]] || echo "dev: install this system's equivalents of the Debian packages: $*" >&2
    return 0
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # Steps of `./dev verify` run in parallel, but only one apt can run at a time.
  flock "$root/dev" "${as_root[@]}" apt-get update -qq >&2 </dev/null &&
    flock "$root/dev" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

use_ccache() {
  need_packages ccache
  export CCACHE_DIR=${CCACHE_DIR:-$root/build/ccache} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER:-$(command -v ccache)}
  # What ccache needs in order to keep objects that use a precompiled header.
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
}

# Prints a folder with only the programs that a minimal Debian has once it has installed these packages.
bare_path() {
  local folder=$root/build/bare-path required link
  required=$(dpkg-query --show --showformat='${Essential} ${Priority} ${Package}\n' | awk '$1 == "yes" || $2 == "required" { print $3 }')
  rm -rf "$folder" && mkdir -p "$folder"
  apt-cache depends --recurse --installed --important $required "$@" | grep '^[a-z0-9]' |
    { xargs dpkg-query --listfiles 2>/dev/null || true; } | grep -E '^(/usr)?/s?bin/.' | xargs ln -sf --target-directory="$folder"
  # No package lists an alternative, such as `awk` or `c++`, among its files.
  for link in $(find /usr/bin -lname '/etc/alternatives/*'); do
    [[ ! -e $folder/$(basename "$(readlink "$(readlink "$link")")") ]] || ln -sf "$link" "$folder"
  done
  echo "$folder"
}

# The lines of these files of properties/ctest, as one regular expression.
listed_in() { (cd "$root/properties/ctest" && grep -hv '^#' "$@" | paste -sd '|'); }

readme_commands() { awk '/^```sh$/ { on = 1; next } on && /^```$/ { exit } on' "$root/README.md"; }

# Warnings are errors only when asked for, as CI does. A folder that was last used the other way is configured again.
configure() {
  local folder=$root/build/$1 setting=CMAKE_COMPILE_WARNING_AS_ERROR:BOOL=${RINGSIDE_WARNINGS_AS_ERRORS:-OFF}
  [[ -f $folder/build.ninja ]] && grep -qxF "$setting" "$folder/CMakeCache.txt" ||
    cmake -S "$root" --preset "$1" "-D$setting" --log-level=WARNING >/dev/null
}

# build PRESET TARGET...
build() {
  need_packages "${build_packages[@]}" && mkdir -p "$root/build/$1" || return
  # Two steps of `./dev verify` may need the same build.
  (flock 9 && configure "$1" && ninja -C "$root/build/$1" "${@:2}" </dev/null |
    sed -uE '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2) 9<"$root/build/$1"
}
