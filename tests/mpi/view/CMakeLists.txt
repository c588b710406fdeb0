add_executable(view_gated gated.c)
target_link_libraries(view_gated PRIVATE MPI::MPI_C)

add_executable(view_lopsided lopsided.c "${PROJECT_SOURCE_DIR}/tests/unit/lopsided_run.c"
    "${PROJECT_SOURCE_DIR}/tests/unit/trace_writer.c")
target_link_libraries(view_lopsided PRIVATE ft_trace ft_common)

add_executable(view_time_keys time_keys.c)
target_link_libraries(view_time_keys PRIVATE ft_common util)
