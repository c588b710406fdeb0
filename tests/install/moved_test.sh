#!/usr/bin/env bash
# An installed tree works after it is moved, also to a path with a space.
source "$(dirname "$0")/outside.sh"

expect_status 0 cmake --install "$BUILD_DIR" --prefix first
if grep -rlIF -e "$PWD/first" -e "$SOURCE_DIR/" first; then
    fail "these installed files name the prefix or the checkout"
fi
mv first moved
prefix=$PWD/moved
for file in share/man/man1/fragtune.1 share/bash-completion/completions/fragtune \
    lib/libfragtune.so.1 lib/libfragtune-collector.so.1 bin/fragtune-rehearse; do
    [[ -s $prefix/$file ]] || fail "$file is not installed"
done

if command -v pkg-config >/dev/null; then
    read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs fragtune)
    cc project/squares.c "${flags[@]}" -o squares
    expect_status 0 mpi_run 1 ./squares
    expect_contains "$STDOUT" last=3481
fi

if command -v modulecmd >/dev/null; then
    (
        eval "$(MODULEPATH=$prefix/share/modulefiles modulecmd bash load fragtune)"
        expect_equal "$(command -v fragtune)" "$(realpath "$prefix")/bin/fragtune"
    )
fi

mv moved 'my tools'
use_installed "$PWD/my tools"
