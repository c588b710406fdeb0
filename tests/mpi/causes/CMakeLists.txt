add_executable(causes_cases cases.c)
target_link_libraries(causes_cases PRIVATE MPI::MPI_C Threads::Threads)
target_compile_options(causes_cases PRIVATE -g -O1 -fomit-frame-pointer)
