# libfragtune: the public API, and the driver that runs the core on MPI and threads.
file(GLOB sources CONFIGURE_DEPENDS *.c blocks/*.c)
add_library(ft_mpi_driver OBJECT ${sources})
target_link_libraries(ft_mpi_driver PUBLIC ft_core ft_blocks ft_common MPI::MPI_C Threads::Threads
    ${CMAKE_DL_LIBS})

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_library(fragtune_runtime SHARED)
target_link_libraries(fragtune_runtime PUBLIC MPI::MPI_C PRIVATE ft_mpi_driver)
target_link_options(fragtune_runtime PRIVATE "LINKER:--version-script=${exports},--as-needed")
set_target_properties(fragtune_runtime PROPERTIES OUTPUT_NAME fragtune LINK_DEPENDS "${exports}"
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
