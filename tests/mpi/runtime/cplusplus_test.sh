#!/bin/bash
# The C++ headers, and the types that they refuse.
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../../support/shell.sh"

need_program mpicxx
mpicxx --version >/dev/null 2>&1 || skip "mpicxx has no compiler"

compile=(mpicxx -DOMPI_SKIP_MPICXX -I"$SOURCE_DIR/include" -Wall -Wpedantic -Wconversion -Wshadow -Werror)
"${compile[@]}" -std=c++20 -o program "$SOURCE_DIR/tests/mpi/runtime/cplusplus.cpp" \
    -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" -lfragtune
expect_status 0 mpi_run 2 ./program

# expect_refusal TEXT STATEMENTS
expect_refusal() {
    echo "#include <fragtune/fragtune.hpp>
        void use(fragtune::runtime &runtime) { $2; }" >refused.cpp
    expect_status 1 "${compile[@]}" -std=c++17 -fsyntax-only refused.cpp
    expect_contains "$STDERR" "$1"
}

expect_refusal "cannot travel" 'struct cell { int id; double *values; };
    fragtune::map(runtime, "a", std::vector<std::vector<cell>>(), [](auto &) { return 1; })'
expect_refusal "cannot travel" 'std::vector<std::string> names;
    fragtune::map_range(runtime, "a", [](auto &) {}, fragtune::inout(names))'
expect_refusal "cannot travel" '} struct base { template <class A> void serialize(A &) {} };
    struct derived : base { std::vector<int> more; }; void inherit(fragtune::runtime &runtime) {
    fragtune::map(runtime, "a", std::vector<derived>(), [](auto &) { return 1; })'
expect_refusal "cannot travel" 'struct track : std::vector<double> { int id; };
    fragtune::blocks<track> tracks(runtime, "a")'
expect_refusal "as bytes" 'std::vector<std::vector<double>> rows(1); int sum;
    fragtune_map(runtime, "a", nullptr, nullptr, 1, rows.data(), sizeof rows[0], &sum, sizeof sum)'
