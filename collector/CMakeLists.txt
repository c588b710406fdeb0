# The collector takes MPI's header but not its library, which it finds in the running program.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_optimize_whole LANGUAGES C)

file(GLOB sources CONFIGURE_DEPENDS *.c)
# Compiled in, so that the optimizer sees the whole way from a wrapper to the trace's bytes.
list(APPEND sources ../trace/encoder.c)

function(fragtune_add_collector target name)
    add_library(${target} SHARED ${sources})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
        LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
    target_include_directories(${target} SYSTEM PRIVATE ${ARGN})
    # Wide loads of what was just stored in narrow pieces would stall each call.
    target_compile_options(${target} PRIVATE -fno-tree-vectorize)
    if(can_optimize_whole AND CMAKE_C_COMPILER_ID STREQUAL GNU)
        target_compile_options(${target} PRIVATE -flto -fno-inline-functions)
        target_link_options(${target} PRIVATE -flto -flto-partition=one)
    endif()
    target_link_libraries(${target} PRIVATE ft_trace Threads::Threads rt ${CMAKE_DL_LIBS})
    target_link_options(${target} PRIVATE
        "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--as-needed)
    fragtune_mpi_declares(MPI_Send_c ${target}_has_large_counts ${ARGN})
    if(${target}_has_large_counts)
        target_compile_definitions(${target} PRIVATE FT_MPI_HAS_LARGE_COUNTS)
    endif()
    fragtune_mpi_declares(MPI_Session_init ${target}_has_sessions ${ARGN})
    if(${target}_has_sessions)
        target_compile_definitions(${target} PRIVATE FT_MPI_HAS_SESSIONS)
    endif()
    if(FRAGTUNE_HAVE_PAPI)
        get_filename_component(papi_path "${PAPI_LIBRARY}" REALPATH)
        get_filename_component(papi_name "${papi_path}" NAME)
        target_include_directories(${target} SYSTEM PRIVATE "${PAPI_INCLUDE_DIR}")
        target_compile_definitions(${target} PRIVATE FRAGTUNE_HAVE_PAPI
            FT_PAPI_PATH="${papi_path}" FT_PAPI_NAME="${papi_name}")
    endif()
endfunction()

fragtune_add_collector(fragtune_collector fragtune-collector ${MPI_C_INCLUDE_DIRS})

if(FRAGTUNE_HAVE_MPICH)
    fragtune_add_collector(fragtune_collector_mpich fragtune-collector-mpich "${MPICH_INCLUDE_DIR}")
endif()
