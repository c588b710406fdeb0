# libfragtune: the public API, and the driver that runs the core on MPI and threads.
file(GLOB sources CONFIGURE_DEPENDS *.c blocks/*.c)

function(fragtune_add_runtime target name objects)
    add_library(${objects} OBJECT ${sources})
    target_link_libraries(${objects} PUBLIC ft_core ft_blocks ft_common Threads::Threads ${CMAKE_DL_LIBS})

    set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
    add_library(${target} SHARED)
    target_link_libraries(${target} PRIVATE ${objects})
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports},--as-needed")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS "${exports}"
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

fragtune_add_runtime(fragtune_runtime fragtune ft_mpi_driver)
target_link_libraries(ft_mpi_driver PUBLIC MPI::MPI_C)
target_link_libraries(fragtune_runtime PUBLIC MPI::MPI_C)

# It names no MPI library, so that it also serves the others of MPICH's family, such as Intel's.
if(FRAGTUNE_HAVE_MPICH)
    fragtune_add_runtime(fragtune_runtime_mpich fragtune-mpich ft_mpich_driver)
    target_include_directories(ft_mpich_driver SYSTEM PRIVATE "${MPICH_INCLUDE_DIR}")
    target_include_directories(fragtune_runtime_mpich SYSTEM INTERFACE "${MPICH_INCLUDE_DIR}")
    # The linter need not read the same sources twice.
    set_target_properties(ft_mpich_driver PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
