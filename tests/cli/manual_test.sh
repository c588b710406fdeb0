#!/usr/bin/env bash
# The manual is true: each page's `c` blocks compile, its `sh` blocks run in order in an empty
# folder, its links lead somewhere, and the reference is what the command's tables say.
source "$(dirname "$0")/../support/shell.sh"

fragtune help reference | diff - "$SOURCE_DIR/docs/reference.md" ||
    fail "run: fragtune help reference >docs/reference.md"

# What an installed fragtune's module file would set.
export CPATH=$SOURCE_DIR/include LIBRARY_PATH=$BUILD_DIR/lib
export LD_LIBRARY_PATH=$BUILD_DIR/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# A program is saved under the name in its first line, if it has one, for the commands to use.
extract_blocks() {
    awk '/^```/ { kind = inside ? "" : substr($0, 4); inside = !inside; file = ""; blocks++; next }
        kind == "sh" { print >"commands.sh" }
        kind == "c" {
            if (!file) file = match($0, /^\/\* [a-z_]+\.c/) ? substr($0, 4, RLENGTH - 3) : "block" blocks ".c"
            print >file
        }' "$1"
}

# shellcheck disable=SC2016  # a fence of backticks
check_links() {
    local page=$1 target
    for target in $(sed '/^```./,/^```$/d' "$page" | grep -o '](\([^):#]*\)[)#]' | sed 's/^](//; s/[)#]$//' || true); do
        [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target, which does not exist"
    done
}

shopt -s nullglob
programs=0 scripts=0
for page in "$SOURCE_DIR"/README.md "$SOURCE_DIR"/docs/*.md; do
    check_links "$page"
    [[ $page == */README.md ]] || expect_contains "$SOURCE_DIR/README.md" "docs/${page##*/}"
    mkdir "$SCRATCH/${page##*/}"
    cd "$SCRATCH/${page##*/}"
    extract_blocks "$page"
    for program in *.c; do
        expect_status 0 mpicc -Wall -Werror "$program" -lfragtune -lm -o "${program%.c}"
        programs=$((programs + 1))
    done
    if [[ $page == */tutorial.md ]] && ! command -v lmp >/dev/null; then
        echo "skipped: the tutorial needs LAMMPS" >&2
    elif [[ -e commands.sh ]]; then
        echo "$page"
        expect_status 0 timeout -k 5 200 bash -euxo pipefail commands.sh
        scripts=$((scripts + 1))
    fi
done
((programs > 0 && scripts > 0)) || fail "found $programs programs and $scripts scripts"
