# shellcheck shell=bash
# What the scripts share: installing the Debian packages that are missing, and building.
set -euo pipefail

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# shellcheck disable=SC2034  # each script takes the lists that it needs
{
    BUILD_PACKAGES=(gcc libc6-dev make cmake libopenmpi-dev openmpi-bin libpapi-dev libsqlite3-dev
        libncurses-dev libdw-dev libjson-c-dev zlib1g-dev libbrotli-dev
        libnlopt-dev libopen-trace-format2-dev libcunit1-dev)
    TEST_PACKAGES=(g++ gfortran git jq sqlite3 tmux procps pkg-config otf2-tools brotli file
        dpkg-dev iproute2)
    # Programs of others that tests run under the collector or schedule on. Tests skip without them.
    APPLICATION_PACKAGES=(lammps lammps-examples hpcc gromacs python3-mpi4py mpich libmpich-dev
        python3-numpy python3-pip python3-setuptools python3-wheel
        slurmctld slurmd slurm-client munge environment-modules)
    LINT_PACKAGES=(clang-format clang-tidy shellcheck black flake8 mypy)
    FUZZ_PACKAGES=(clang libclang-rt-dev)
    PEER_PACKAGES=(eztrace libstarpu-dev time)
}

say() {
    echo "== $*" >&2
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# install_packages NAME...
# Where that cannot be done, it says so and goes on: the libraries may come from modules or conda,
# and CMake names any that it cannot find.
install_packages() {
    if [[ ${FRAGTUNE_INSTALL_PACKAGES:-1} == 0 ]] || ! command -v apt-get >/dev/null; then
        return
    fi
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        as_root=(sudo)
        say "Missing packages, to be installed through sudo: ${missing[*]}"
        if ! command -v sudo >/dev/null || ! sudo true; then
            say "sudo is not available; going on without them"
            return
        fi
    fi
    say "Installing ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3
        -o DPkg::Lock::Timeout=120)
    "${apt[@]}" update || say "The package lists could not all be updated"
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
        die "apt-get could not install them; FRAGTUNE_INSTALL_PACKAGES=0 skips this step"
}

# build_dir NAME: that folder in the checkout or, where another user owns it, in this one's cache.
build_dir() {
    local folder=$SOURCE_DIR/$1
    if [[ -e $folder && ! -O $folder ]] || [[ ! -e $folder && ! -w $SOURCE_DIR ]]; then
        local cache=${XDG_CACHE_HOME:-$HOME/.cache}
        mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]] || cache=${TMPDIR:-/tmp}/cache-$EUID
        folder=$cache/fragtune/$1-$(cksum <<<"$SOURCE_DIR" | cut -d' ' -f1)
    fi
    echo "$folder"
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 || {
        tail -n 60 "$log" >&2
        die "'$*' failed; its whole output is in $log"
    }
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1
    shift
    mkdir -p "$folder"
    quietly "$folder/configure.log" cmake -S "$SOURCE_DIR" -B "$folder" "$@"
    sed -n 's/^-- \(Left out.*\)/== \1/p' "$folder/configure.log" >&2
}

# build FOLDER [TARGET...]
build() {
    local folder=$1
    shift
    say "Building in $folder"
    quietly "$folder/build.log" cmake --build "$folder" --parallel "$(nproc)" ${1:+--target} "$@"
}

BUILD_DIR=${FRAGTUNE_BUILD_DIR:-$(build_dir build)}
[[ $BUILD_DIR == /* ]] || BUILD_DIR=$PWD/$BUILD_DIR
