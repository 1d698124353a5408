#!/usr/bin/env bash
# Unpacks Debian's ARM64 packages, with all that they depend on, into a folder to compile against.
# apt works on lists of its own here, so the machine's packages and architectures do not change.
# Usage: unpack_arm64.sh FOLDER PACKAGE...
set -euo pipefail
folder=$1 packages=("${@:2}")
wanted="$(cat /etc/debian_version) ${packages[*]}"
if [[ -f $folder/unpacked && $(<"$folder/unpacked") == "$wanted" ]]; then exit; fi

echo "Unpacking into $folder, for ARM64: ${packages[*]}" >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch"/{lists,archives}/partial
touch "$scratch/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
  -o Dir::State="$scratch" -o Dir::State::status="$scratch/status" -o Dir::Cache="$scratch")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}"

rm -rf "$folder"
mkdir -p "$folder/usr/lib"
ln -s usr/lib "$folder/lib"
for package in "$scratch"/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$package" | tar -C "$folder" --keep-directory-symlink -xf -
done
# A link to an absolute path would lead out of the folder, to this machine's own file.
find "$folder" -type l -lname '/*' | while read -r link; do
  ln -sfn "$folder$(readlink "$link")" "$link"
done
echo "$wanted" >"$folder/unpacked"
