#!/usr/bin/env bash
# Usage: check_lox.sh PROGRAM FILE
# The check of a Lox exercise: with the options in its folder's `given`, FILE must print the answer.
set -euo pipefail
{ read -ra options && read -r answer; } <"$(dirname "$2")/given"

if printed=$("$1" run "$2" --quiet "${options[@]}") && [[ $printed == "$answer" ]]; then
  printf 'ok    with %s it prints %s\nSolved.\n' "${options[*]}" "$answer"
else
  printf 'FAIL  with %s it should print %s, and printed %s\nNot solved yet.\n' \
    "${options[*]}" "$answer" "${printed:-nothing}"
  exit 1
fi
