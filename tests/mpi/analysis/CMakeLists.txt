add_executable(analysis_uneven uneven.c)
target_link_libraries(analysis_uneven PRIVATE MPI::MPI_C)
# The tests look for its lines.
target_compile_options(analysis_uneven PRIVATE -g -O0)
