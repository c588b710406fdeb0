# Finds MPI. One build of a library serves one family of binary interfaces, so where MPICH stands
# beside Open MPI, FRAGTUNE_HAVE_MPICH asks for a second build of the collector and the runtime.
include(CheckSymbolExists)
find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

# fragtune_mpi_declares(NAME RESULT INCLUDE_DIRS...)
function(fragtune_mpi_declares name result)
    set(CMAKE_REQUIRED_INCLUDES ${ARGN})
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    check_symbol_exists(${name} mpi.h ${result})
endfunction()

fragtune_mpi_declares(OPEN_MPI FRAGTUNE_MPI_IS_OPEN_MPI ${MPI_C_INCLUDE_DIRS})

option(FRAGTUNE_WITH_MPICH "Build the collector and the runtime for MPICH too, if found" ON)
set(MPICH_INCLUDE_DIR "" CACHE PATH "The folder of MPICH's mpi.h, if it is not found by itself")
find_path(MPICH_INCLUDE_PARENT mpich/mpi.h)
if(NOT MPICH_INCLUDE_DIR AND MPICH_INCLUDE_PARENT)
    set(MPICH_INCLUDE_DIR "${MPICH_INCLUDE_PARENT}/mpich")
endif()

if(FRAGTUNE_WITH_MPICH AND FRAGTUNE_MPI_IS_OPEN_MPI AND MPICH_INCLUDE_DIR)
    set(FRAGTUNE_HAVE_MPICH ON)
    # Only for the flags that we hand to programs. Our libraries take MPI from the running program.
    find_library(MPICH_LIBRARY NAMES mpich mpi NO_DEFAULT_PATH
        PATHS "${MPICH_INCLUDE_DIR}/../lib" "${MPICH_INCLUDE_DIR}/../lib64")
    find_library(MPICH_LIBRARY mpich)
elseif(FRAGTUNE_MPI_IS_OPEN_MPI)
    set_property(GLOBAL APPEND PROPERTY FRAGTUNE_LEFT_OUT
        "mpich: no recording of MPICH programs, and no runtime for them")
endif()
