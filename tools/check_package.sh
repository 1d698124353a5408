#!/usr/bin/env bash
# Runs the main job, outside the checkout, from each of the ways in which Heapling is handed out:
# CPack's archive, its Debian package, and FetchContent from this repository's last commit.
# Usage: check_package.sh BUILD_FOLDER
set -euo pipefail
build=$(realpath "$1")
checkout=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# main_job PROGRAM MUTATOR [OPTIONS]: a run with its report, and a sweep with its own.
main_job() {
  "$1" run "${@:2}" --heap 16m --report run.html >summary
  grep -E '^Cycles +kind' summary
  grep -q '"during":"evacuate"' run.html
  "$1" sweep "${@:2}" --vary tlab-size=8k,64k --repeat 1 --report sweep.html >table
  test "$(grep -c 'done 1$' table)" = 2
  grep -q '"name":"tlab-size","value":"64k"' sweep.html
  rm -r run.html sweep.html sweeps
}

# own_mutator [CMAKE OPTIONS]
own_mutator() {
  cmake -S project -B build -G Ninja -DCMAKE_BUILD_TYPE=Release --log-level=WARNING "$@"
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >log || { cat log && false; }
  main_job build/custom_mutator buffers
  rm -rf build
}

cp -R "$checkout/samples/custom_mutator" project
cpack --config "$build/CPackConfig.cmake" -G 'TGZ;DEB' -B packages

echo "The archive"
mkdir archive
tar -xf packages/*.tar.gz -C archive --strip-components=1
main_job archive/bin/heapling mixed-sizes --requests 2000
main_job archive/bin/heapling archive/share/heapling/specs/mixed-sizes.toml --requests 2000
own_mutator -DCMAKE_PREFIX_PATH="$scratch/archive"

echo "The Debian package"
dpkg-deb --field packages/*.deb Depends | grep libmimalloc
dpkg-deb --extract packages/*.deb debian
main_job debian/usr/bin/heapling mixed-sizes --requests 2000

echo "FetchContent"
own_mutator -DHEAPLING_URL="file://$checkout" -DHEAPLING_TAG="$(git -C "$checkout" rev-parse HEAD)"
echo "All three ran the main job."
