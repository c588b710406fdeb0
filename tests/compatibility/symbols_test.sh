#!/usr/bin/env bash
# The libraries export what the lists here say and nothing else. Programs are linked against these
# names, so a list may gain lines but never lose one.
source "$(dirname "$0")/../support/shell.sh"
need_program nm readelf

exported() {
    nm --dynamic --defined-only --format=posix "$BUILD_DIR/lib/$1" | cut -d' ' -f1 | sort
}

lists=$SOURCE_DIR/tests/compatibility
for runtime in "$BUILD_DIR"/lib/libfragtune{,-mpich}.so; do
    [[ $runtime == *mpich.so && ! -e $runtime ]] || exported "${runtime##*/}" | grep -v _built_for_ |
        diff "$lists/runtime.symbols" -
done
for collector in "$BUILD_DIR"/lib/libfragtune-collector*.so; do
    exported "${collector##*/}" | grep -vE '^(P?MPI|mpi)_' | diff "$lists/collector.symbols" -
done

# What enters a user's job stays light.
for library in "$BUILD_DIR"/lib/libfragtune*.so; do
    readelf --dynamic "$library" >dynamic
    expect_contains dynamic "soname: [${library##*/}.1]"
    if grep NEEDED dynamic | grep -vE '\[(lib(mpi|mpich|c|m|dl|rt|pthread)\.so|ld-linux)'; then
        fail "${library##*/} needs more than MPI and the C library"
    fi
done
