add_executable(batch_ring ring.c)
target_link_libraries(batch_ring PRIVATE MPI::MPI_C)
add_executable(batch_job job.c)
target_link_libraries(batch_job PRIVATE fragtune_runtime)
