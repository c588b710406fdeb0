#!/usr/bin/env bash
# Each language's example builds against an installed tree, under both families of MPI.
source "$(dirname "$0")/outside.sh"
source "$SOURCE_DIR/tests/support/python.sh"
need_program pkg-config mpifort

expect_status 0 cmake --install "$BUILD_DIR" --prefix prefix
cp prefix/share/doc/fragtune/examples/languages/* project
export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig

expect_divisors() {
    expect_status 0 "${MPIRUN[@]}" -np 2 "$@"
    expect_contains "$STDOUT" "360 has 24 divisors"
    expect_contains "$STDOUT" "100360 has 32 divisors"
}

PYTHONPATH=prefix/lib/python3/dist-packages expect_divisors "$PYTHON" project/divisors.py

expect_status 0 cmake -S project -B project/build -DCMAKE_PREFIX_PATH="$PWD/prefix" -DLANGUAGES=ON
expect_status 0 cmake --build project/build --target divisors_{cpp,f90}
expect_divisors project/build/divisors_cpp
expect_divisors project/build/divisors_f90

[[ -e prefix/lib/libfragtune-mpich.so ]] || skip "this build has no runtime for MPICH"
need_program mpicc.mpich
read -ra flags < <(pkg-config --cflags --libs fragtune)
expect_status 1 mpicc.mpich project/divisors.c "${flags[@]}"
expect_contains "$STDERR" "is for Open MPI, but mpi.h is MPICH's"

MPIRUN[-1]=mpiexec.mpich
read -ra flags < <(pkg-config --cflags --libs fragtune-mpich)
mpicc.mpich project/divisors.c "${flags[@]}"
expect_divisors ./a.out
mpifort.mpich prefix/include/fragtune/*.f90 project/divisors.f90 "${flags[@]}"
expect_divisors ./a.out
expect_status 0 cmake -S project -B project/mpich -DCMAKE_PREFIX_PATH="$PWD/prefix" \
    -DMPI_EXECUTABLE_SUFFIX=.mpich
expect_status 0 cmake --build project/mpich --target squares
expect_status 0 "${MPIRUN[@]}" -np 2 project/mpich/squares
expect_contains "$STDOUT" "last=3481 balanced=1"
