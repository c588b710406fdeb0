#!/usr/bin/env bash
# scripts/install gives the whole product but the OTF2 export. That takes minutes and a download of
# 300 MB, so it runs only with TEST_CONDA=1.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"

install=$SOURCE_DIR/scripts/install
expect_status 1 "$install"
expect_contains "$STDERR" "name the folder"
mkdir taken
touch taken/thesis.tex
expect_status 1 "$install" taken
expect_contains "$STDERR" "is no conda environment"
[[ ${TEST_CONDA:-} == 1 ]] || skip "the conda-forge build; set TEST_CONDA=1"

expect_status 0 "$install" prefix -DFRAGTUNE_WERROR=ON
expect_equal "$(grep 'Left out' "$STDERR")" "== Left out otf2: no export --to otf2"
unset LD_LIBRARY_PATH PYTHONPATH
PATH=$PWD/prefix/bin:/usr/bin:/bin
expect_status 0 mpirun --version
expect_contains "$STDOUT" "(Open MPI) 5"
expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 fragtune-example-hotspot --steps 2
expect_status 0 fragtune report run.db
expect_status 0 python -c 'import fragtune'
printf 'id,procs,time\nnuit-d'\''été,2,60\n' | iconv -f UTF-8 -t UTF-16 >jobs.csv
expect_status 0 fragtune schedule jobs.csv --procs 2 --policy fifo
expect_contains "$STDOUT" "nuit-d'été"
