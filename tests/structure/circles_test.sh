#!/usr/bin/env bash
# No source files call each other in a circle, and no headers include each other in one. The calls
# are read from the object files, so taking a function's address or using a variable counts too.
source "$(dirname "$0")/../support/shell.sh"
need_program nm jq tsort

# Reads "SOURCE OBJECT" lines, and prints "USER DEFINER" for each symbol that two sources share.
calls() {
    local source object
    while read -r source object; do
        nm --extern-only --portability "$object" | sed "s|^|$source |"
    done | awk '$3 == "U" { used[$1 " " $2] } $3 != "U" && $3 != "w" { definer[$2] = $1 }
        END {
            for (use in used) {
                split(use, part)
                if (part[2] in definer && part[2] !~ /^[pP]?(MPI|mpi)_/) print part[1], definer[part[2]]
            }
        }'
}

product_objects() {
    jq -r --arg root "$SOURCE_DIR/" '.[] | select(.file | startswith($root)) |
        "\(.file | ltrimstr($root)) \(.directory)/\(.command | split(" -o ")[1] | split(" ")[0])"' \
        "$BUILD_DIR/compile_commands.json" | grep -vE '^(tests|examples)/'
}

# The check itself must see a circle that goes through three files.
for pair in a:b b:c c:a; do
    echo "void ${pair#*:}(void); void ${pair%:*}(void) { ${pair#*:}(); }" >"${pair%:*}.c"
    cc -c "${pair%:*}.c"
    echo "${pair%:*}.c ${pair%:*}.o"
done | calls >planted
expect_status 1 tsort planted

product_objects | calls >edges
expect_contains edges "cli/commands/record.c launch/"
tsort edges >/dev/null || fail "the files above call each other in a circle"

(cd "$SOURCE_DIR" && grep -rE --include='*.h' '^#include "' -- */) |
    sed 's/:#include "/ /; s/".*//' >includes
tsort includes >/dev/null || fail "the headers above include each other in a circle"
