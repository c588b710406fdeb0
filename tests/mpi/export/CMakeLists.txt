add_executable(export_ring ring.c)
target_link_libraries(export_ring PRIVATE MPI::MPI_C)
