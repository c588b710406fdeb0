#!/usr/bin/env bash
# Bad usage is one line and status 2; every command has help that fits a terminal.
source "$(dirname "$0")/../support/shell.sh"

expect_error 2 "'fragtune help' lists them" fragtune
expect_error 2 'did you mean run?' fragtune rnu
expect_error 2 'did you mean --config?' fragtune run --confg a -- true
expect_error 2 'did you mean --config?' fragtune run -config a -- true
expect_error 2 '--config needs a value' fragtune run --config -- true
expect_error 2 'given twice' fragtune run --config a --config=b -- true
expect_error 2 'run needs --config FILE' fragtune run -- true
expect_error 2 'needs a command after --' fragtune run --config a --
expect_error 2 "no command '?[2J'" fragtune $'\e[2J'

expect_status 0 fragtune --help
mapfile -t commands < <(sed -n 's/^  \([a-z]*\)  .*/\1/p' "$STDOUT")
expect_equal "${#commands[@]}" "$(find "$SOURCE_DIR/cli/commands" -name '*.c' | wc -l)"
for command in "${commands[@]}"; do
    expect_status 0 fragtune "$command" --help
    expect_contains "$STDOUT" "Usage: fragtune $command"
done

expect_status 0 fragtune help settings
expect_contains "$STDOUT" JOBS_DIFFERENCE_RATIO
expect_error 1 'cannot write the output' sh -c 'fragtune --version >/dev/full'

# Profiles must open on a machine without MPI.
ldd "$BUILD_DIR/bin/fragtune" >libraries
expect_lacks libraries libmpi

# completions WORD...: what bash offers for the last word.
# shellcheck disable=SC2034  # the completion reads them
completions() {
    local COMP_WORDS=(fragtune "$@") COMP_CWORD=$# COMPREPLY=()
    _fragtune
    echo "${COMPREPLY[*]}"
}
eval "$(fragtune help completion)"
expect_equal "$(completions ru)" run
expect_equal "$(completions run --c)" --config
expect_equal "$(completions run --config a -- mpirun --c)" ''
