#!/usr/bin/env bash
# Usage: standalone.sh BUILD_FOLDER PROJECT_FOLDER EXPECTED_PATTERN [ARGUMENTS...]
# The project's program must have the name of its folder.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Moved after it is installed, to show that the package does not depend on where it is.
"$CMAKE" --install "$1" --prefix "$scratch/staged" >/dev/null
mv "$scratch/staged" "$scratch/prefix"
"$scratch/prefix/bin/heapling" run churn --requests 20 | grep Checksum

cp -R "$2" "$scratch/project"
"$CMAKE" -S "$scratch/project" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$scratch/prefix"
"$CMAKE" --build "$scratch/build"
"$scratch/build/$(basename "$2")" "${@:4}" | tee "$scratch/output"
grep -qE "$3" "$scratch/output"
