# shellcheck shell=bash
# What the install tests share: a user who has an installed tree and nothing of the build.
# shellcheck source=tests/support/shell.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
need_program cmake c++

PATH=${PATH#"$BUILD_DIR/bin:$BUILD_DIR/tests/bin:"}
cp -r "$SOURCE_DIR/tests/install/outside" project
MPI_OPTIONS=()

# use_installed PREFIX: builds the outside project against it, then records, tunes and runs.
use_installed() {
    local prefix=$1 file
    for file in "$prefix"/bin/* "$prefix"/lib/*.so; do
        ldd "$file" >libraries
        expect_lacks libraries 'not found'
        expect_lacks libraries "$BUILD_DIR/"
    done
    expect_status 0 cmake -S project -B project/build -DCMAKE_PREFIX_PATH="$prefix" "${MPI_OPTIONS[@]}"
    expect_status 0 cmake --build project/build
    local job=("${MPIRUN[@]}" -np 2 project/build/squares)
    FRAGTUNE_BALANCER=none expect_status 0 "$prefix/bin/fragtune" record -o run.db -- "${job[@]}"
    expect_contains "$STDOUT" 'last=3481 balanced=0'
    expect_status 0 "$prefix/bin/fragtune" tune run.db -o tuned.conf
    expect_status 0 "$prefix/bin/fragtune" run --config tuned.conf -- "${job[@]}"
    expect_contains "$STDOUT" 'last=3481 balanced=1'
}
