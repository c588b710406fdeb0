add_executable(rebalance_blocks blocks.c)
target_link_libraries(rebalance_blocks PRIVATE MPI::MPI_C)
