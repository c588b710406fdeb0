#!/usr/bin/env bash
# The screen of functions, and trying fixes on it.
# shellcheck disable=SC2016 # jq has variables of its own
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

# shellcheck source=tests/support/terminal.sh
source "$SOURCE_DIR/tests/support/terminal.sh"

expect_status 0 fragtune record -o run.db -- "${MPIRUN[@]}" -np 2 causes_cases functions
open_terminal 80 24 fragtune view run.db
see '8 Functions'
press 8
see '\[8 Functions\]' 'heavy_forces .* ms' 'Total by rank' '100% two_functions cases.c:[0-9]+' 'Best fix, winning'
press b
see 'Would take .* \(wins [12][0-9].[0-9]%\); even heavy_forces'
press s 4 Enter
see 'wins [345][0-9].[0-9]%\); 4× heavy_forces; even'
press s fast Enter
see "'fast' is no factor"
press Escape
see 'Best fix'
press / neighb Enter
see "1 match 'neighb'"
press Enter
see 'Called from, over all ranks'
press q
see_no 'Called from, over all ranks'
press n
see 'ideal network'
press q
see_end 0
