#!/usr/bin/env bash
# Fuzzes the Lox compiler and interpreter under ASan and UBSan: run.sh [SECONDS]
# Needs ./dev build, clang-19 and libclang-rt-19-dev. The corpus and any finding go to build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../../.."

mkdir -p build/fuzz/corpus
clang++-19 -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -Iinclude -Ibuild/release/include -Isamples samples/lox/*.cpp tests/lox/fuzz/target.cpp \
  build/release/libheapling_{runtime,inspect,gc,threads,heap,heuristics,sampler,support}.a \
  "$(g++ -print-file-name=libbacktrace.a)" -lfmt -lboost_context -lmimalloc -o build/fuzz/lox
# In a series of processes, since each has room for only so many heap types.
exec build/fuzz/lox -fork=1 -ignore_timeouts=0 -ignore_ooms=0 -timeout=60 -max_len=4096 \
  -max_total_time="${1:-600}" -artifact_prefix=build/fuzz/ -dict=tests/lox/fuzz/words.dict \
  build/fuzz/corpus samples/lox/examples
