add_executable(whatif_solver solver.c)
target_link_libraries(whatif_solver PRIVATE MPI::MPI_C m)
target_compile_options(whatif_solver PRIVATE -g -O1)
