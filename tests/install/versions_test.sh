#!/usr/bin/env bash
# CMake names a library that is too old, and finds a newer one on its next run.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

mkdir -p project old/include/{otf2,json-c} old/lib
cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(versions C)
include("$SOURCE_DIR/cmake/Dependencies.cmake")
get_property(left_out GLOBAL PROPERTY FRAGTUNE_LEFT_OUT)
message(STATUS "\${left_out}")
END
touch old/lib/libotf2.so
echo '#define OTF2_VERSION_MAJOR 2' >old/include/otf2/otf2.h
echo '#define SQLITE_VERSION_NUMBER 3025003' >old/include/sqlite3.h
echo '#define JSON_C_VERSION_NUM ((13 << 8) | 1)' >old/include/json-c/json.h

# configure STATUS: leaves CMake's words, which it wraps, on one line in the file said.
configure() {
    expect_status "$1" cmake -S project -B build -DCMAKE_PREFIX_PATH="$PWD/old;${CONDA_PREFIX:-}"
    cat "$STDOUT" "$STDERR" | tr -s ' \n' ' ' >said
}

configure 1
expect_contains said "sqlite in $PWD/old/include is older than 3.26"
echo '#define SQLITE_VERSION_NUMBER 3026000' >old/include/sqlite3.h
configure 1
expect_contains said "json in $PWD/old/include is older than 0.14"
rm old/include/json-c/json.h
configure 0
expect_contains said "otf2: no export --to otf2, as the one in $PWD/old/include is older than 3.0"
