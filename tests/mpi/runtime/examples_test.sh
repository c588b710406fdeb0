#!/bin/bash
# Every example gives the serial answer, bit for bit, however it is spread over ranks.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

export JOBS_LEFT_THRESHOLD=0 JOBS_DIFFERENCE_RATIO=0.1

# check_example NAME FLAG...
check_example() {
    local ranks balancer answers=() migrations=0
    for ranks in 1 2 5 16; do
        for balancer in none central; do
            FRAGTUNE_BALANCER=$balancer expect_status 0 mpi_run "$ranks" "fragtune-example-$1" "${@:2}"
            expect_contains "$STDOUT" "check=passed"
            [[ $balancer == central ]] || expect_contains "$STDOUT" " migrations=0 "
            migrations=$((migrations + $(sed 's/.* migrations=//; s/ .*//' "$STDOUT")))
            answers+=("$(grep -oE 'answer=[0-9a-f]{16} ' "$STDOUT")")
        done
    done
    expect_equal "$(printf '%s\n' "${answers[@]}" | sort -u | wc -l)" 1
    ((migrations > 0)) || fail "no fragment of $1 ever moved"
}

check_example matmul --blocks 4 --block-size 100
check_example diagonal --blocks 8 --block-size 50
check_example adaptive --swings 60 --points 40000
check_example hotspot --cells 1001 --steps 6 --substeps 12000
check_example particles --boxes 61 --particles 5000 --steps 25

expect_status 2 mpi_run 1 fragtune-example-hotspot --steps many
expect_contains "$STDERR" "cannot use '--steps many'"
