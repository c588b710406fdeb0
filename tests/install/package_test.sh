#!/usr/bin/env bash
# The Debian package names what it needs, and its files work.
source "$(dirname "$0")/outside.sh"
need_program cpack dpkg-deb dpkg-shlibdeps file
dpkg --search "$(realpath "$(command -v mpirun)")" >/dev/null 2>&1 || skip "this MPI is not Debian's"
[[ -w $BUILD_DIR ]] || skip "the build tree is another user's"

expect_status 0 cpack --config "$BUILD_DIR/CPackConfig.cmake" -B packages
dpkg-deb --field packages/fragtune_*.deb Depends >depends
for package in libopenmpi openmpi-bin libsqlite3 libncursesw libnlopt libjson-c; do
    expect_contains depends $package
done
expect_lacks depends mpich
dpkg-deb --extract packages/fragtune_*.deb root
use_installed "$PWD/root/usr"
