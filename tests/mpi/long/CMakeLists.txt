add_executable(long_steps steps.c)
target_link_libraries(long_steps PRIVATE MPI::MPI_C)
target_compile_options(long_steps PRIVATE -g -O1)
