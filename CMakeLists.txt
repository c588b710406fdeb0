cmake_minimum_required(VERSION 3.18)
project(fragtune VERSION 1.0.0 LANGUAGES C
    DESCRIPTION "Profiling and tuning toolkit for fragmented MPI programs")

option(BUILD_TESTING "Build the tests and benchmarks (needs CUnit)" ON)
option(FRAGTUNE_WERROR "Treat compiler warnings as errors" OFF)
option(FRAGTUNE_FUZZ "Link the fuzz targets with libFuzzer (needs Clang)" OFF)
option(FRAGTUNE_RUNTIME_ONLY "Build libfragtune alone and install nothing, as pip does" OFF)
set(FRAGTUNE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Compiler)
include(Mpi)
include(Modules)

if(FRAGTUNE_RUNTIME_ONLY)
    file(GLOB runtime_lists runtime/*/CMakeLists.txt)
    list(TRANSFORM runtime_lists REPLACE "/CMakeLists.txt$" "")
    foreach(folder common trace ${runtime_lists})
        add_subdirectory(${folder})
    endforeach()
    return()
endif()

include(Dependencies)

# Dependencies point one way: each folder may use only those above it.
foreach(folder
        common common/json
        trace
        collector runtime/balance runtime/core runtime/blocks runtime/mpi launch
        analyzer/profile analyzer/symbols analyzer/graph analyzer/whatif analyzer/merge
        analyzer/metrics analyzer/browse analyzer/import analyzer/report
        analyzer/compare analyzer/export
        tuner/replay tuner/scale tuner/search tuner/tune tuner/forecasts tuner/rebalance tuner/batch tuner/rehearse
        tui cli python examples)
    add_subdirectory(${folder})
endforeach()

include(Install)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()

get_property(left_out GLOBAL PROPERTY FRAGTUNE_LEFT_OUT)
foreach(part ${left_out})
    message(STATUS "Left out ${part}")
endforeach()
