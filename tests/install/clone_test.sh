#!/usr/bin/env bash
# A clone builds with plain CMake and none of the optional libraries, and what it installs works
# once the clone is gone. Where there is MPICH, it builds with that alone.
source "$(dirname "$0")/outside.sh"
need_program git
git -C "$SOURCE_DIR" rev-parse HEAD >/dev/null 2>&1 || skip "this is not a git checkout of this user's"

if command -v mpicc.mpich >/dev/null; then
    MPI_OPTIONS=(-DMPI_EXECUTABLE_SUFFIX=.mpich)
    MPIRUN[-1]=mpiexec.mpich
fi
git -c advice.detachedHead=false clone --quiet --depth 1 "file://$SOURCE_DIR" clone
expect_status 0 cmake -S clone -B clone/build -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=None \
    -DFRAGTUNE_WERROR=ON -DFRAGTUNE_WITH_{PAPI,BROTLI,OTF2,MPICH}=OFF "${MPI_OPTIONS[@]}"
expect_contains "$STDOUT" 'Left out papi: no --counters'
expect_status 0 cmake --build clone/build --parallel "$(nproc)"
expect_status 0 cmake --install clone/build --prefix prefix
rm -rf clone
use_installed "$PWD/prefix"
expect_error 1 'built without OTF2' prefix/bin/fragtune export run.db --to otf2 -o archive
