# shellcheck shell=bash
# What the other scripts and the Dockerfile share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian 12 packages, by purpose. Of `a|b` either will do, and `a` is the one to install.
declare -A packages=(
  [build]='gcc libc6-dev make cmake pkgconf protobuf-c-compiler libprotobuf-c-dev libjansson-dev
    libmicrohttpd-dev libsqlite3-dev libpq-dev libzstd-dev zlib1g-dev nettle-dev libunistring-dev
    libpcre2-dev libexpat1-dev
    libcurl4-openssl-dev|libcurl4-gnutls-dev'
  [test]='ccache ninja-build libcmocka-dev python3 curl jq openssl prometheus'
  [browser]='chromium-headless-shell fonts-liberation python3'
  [contents]='dpkg-dev file mandoc systemd'
  [faults]='mount util-linux'
  [postgres]='postgresql pgbouncer nginx-light|nginx'
  [ray]='iproute2 util-linux chromium'
  [sandbox]='iproute2 util-linux'
  [lint]='clang-format clang-tidy shellcheck git'
)

# From conda-forge, for two suites.
# shellcheck disable=SC2034
seaweedfs=seaweedfs=4.18

apt_patience_s=600

say() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
  say "$@"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

is_installed() {
  local names
  IFS='|' read -ra names <<<"$1"
  [[ $(dpkg-query -W -f '[${db:Status-Status}]' "${names[@]}" 2>/dev/null) == *'[installed]'* ]]
}

# Node from elsewhere will do, and Debian's npm would conflict with it.
has npm || packages[browser]+=' nodejs npm'

# install_packages PURPOSE...
install_packages() {
  local purpose package missing=() as_root=()
  for purpose; do
    for package in ${packages[$purpose]}; do
      is_installed "$package" || missing+=("${package%%|*}")
    done
  done
  ((${#missing[@]})) || return 0

  if ! has apt-get; then
    say "there is no apt-get here; going on as if you had the equivalents of: ${missing[*]}"
    return 0
  fi
  if ((EUID != 0)); then
    has sudo || die "there is no sudo here; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  # Another apt may be running. `install` can wait for its lock, but `update` cannot.
  local output deadline=$((SECONDS + apt_patience_s))
  until output=$("${as_root[@]}" env LC_ALL=C apt-get update -qq 2>&1); do
    [[ $output == *'Could not get lock'* && $SECONDS -lt $deadline ]] || die "$output"
    sleep 2
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o "DPkg::Lock::Timeout=$apt_patience_s" \
    install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [CMAKE_OPTION...]
# CMake remembers its settings, so each call states all that any of the scripts changes.
configure() {
  # These count only for a new folder. With relative paths, all clones share what ccache has.
  ! has ninja || export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
  ! has ccache || export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  cmake -S "$root" -B "$1" --log-level=WARNING -DCMAKE_TARGET_MESSAGES=OFF \
    -DBUILD_TESTING=ON -DRUNLEDGER_WERROR=OFF -DRUNLEDGER_SANITIZE= "${@:2}" >&2
}

# Puts temporary files in memory, if there is room, for tests to which a disk adds only its syncs.
use_memory_for_temporary_files() {
  local available_kib
  available_kib=$(df --output=avail /dev/shm 2>/dev/null | tail -n 1) || return 0
  ((available_kib < 4 << 20)) || export TMPDIR=${TMPDIR:-/dev/shm}
}

# build FOLDER [CMAKE_OPTION...]
build() {
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)" >&2
}
