#!/usr/bin/env bash
# Runs the README's two commands in a minimal Debian, as a user who has sudo and nothing else.
# It fails if either command does, or if the build prints a warning.
# Usage, as root: fresh.sh CACHE_FOLDER JOBS RELEASE [PACKAGE...] <SOURCES.tar
#
# The base system and the downloaded .deb files are kept for the next run. Each run unpacks the base
# anew, so nothing is installed but the PACKAGEs and what ./dev asks for.
set -euo pipefail

# The mounts and processes belong to namespaces that end with this function, however it ends.
run_inside() {
  local root=$1 downloads=$2 jobs=$3 packages=("${@:4}")
  local clean=(env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive)
  mount -t proc proc "$root/proc"
  mount --rbind /sys "$root/sys"
  mount --rbind /dev "$root/dev"
  mount --bind "$downloads" "$root/var/cache/apt/archives"
  if ((${#packages[@]} > 0)); then
    "${clean[@]}" chroot "$root" apt-get update -qq
    "${clean[@]}" chroot "$root" apt-get install -qq -y --no-install-recommends "${packages[@]}"
  fi
  "${clean[@]}" chroot "$root" useradd --no-create-home student
  "${clean[@]}" chroot "$root" chown -R student: /home/student
  echo 'student ALL=NOPASSWD: ALL' >"$root/etc/sudoers.d/student"
  "${clean[@]}" CMAKE_BUILD_PARALLEL_LEVEL="$jobs" chroot "$root" \
    runuser -u student -- sh -c 'cd ~/heapling && ./dev demo && ./dev test'
}

# How this machine's apt reaches the network: its proxy, and whether it trusts the clock.
network_settings() {
  apt-config dump | sed -nE '/^Acquire::(https?::|Check-)/Ip'
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt fills it in
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

make_base() {
  local mirror proxy=${http_proxy:-}
  mirror=$(debian_mirror) # empty on another distribution, where debootstrap takes its default
  eval "$(apt-config shell proxy Acquire::http::Proxy)"
  echo "Making a minimal Debian $release with debootstrap"
  http_proxy=$proxy unshare --mount debootstrap --variant=minbase --include=sudo \
    "$suite" "$scratch/base" ${mirror:+"$mirror"} >"$scratch/log" || { cat "$scratch/log" && false; }
  rm -f "$scratch"/base/var/cache/apt/archives/*.deb "$scratch"/base/var/lib/apt/lists/*_*
  tar -C "$scratch/base" -cf "$scratch/base.tar" .
  mv "$scratch/base.tar" "$base"
}

cache=$1 jobs=$2 release=$3
case $release in
12) suite=bookworm ;;
13) suite=trixie ;;
*)
  echo "Usage: ./dev fresh [RELEASE [PACKAGE...]], where RELEASE is 12 or 13" >&2
  exit 2
  ;;
esac
base=$cache/$suite.tar downloads=$cache/$suite-packages
mkdir -p "$downloads"
scratch=$(mktemp -d "$cache/run.XXXXXX")
trap 'rm -rf --one-file-system "$scratch"' EXIT
root=$scratch/root

mkdir -p "$root/home/student/heapling"
tar -C "$root/home/student/heapling" -xf -
[[ -f $base ]] || make_base
tar -C "$root" -xf "$base"
cp --remove-destination /etc/resolv.conf /etc/hosts "$root/etc"
network_settings >"$root/etc/apt/apt.conf.d/99network"
if [[ -n ${http_proxy:-} ]]; then
  echo "Acquire::http::Proxy \"$http_proxy\";" >"$root/etc/apt/apt.conf.d/98proxy"
fi

export -f run_inside
unshare --mount --pid --fork --kill-child bash -euc 'run_inside "$@"' - \
  "$root" "$downloads" "$jobs" "${@:4}" </dev/null 2>&1 | tee "$scratch/log"

if grep -E '(:[0-9]+|\bld|\bcc1plus): warning: |^CMake .*Warning' "$scratch/log"; then
  echo "The build on Debian $release printed the warnings above." >&2
  exit 1
fi
echo "Both commands work on a fresh Debian $release, with no warning."
