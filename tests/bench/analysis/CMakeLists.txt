add_executable(make_traces make_traces.c ../../unit/synthetic_run.c ../../unit/trace_writer.c)
target_link_libraries(make_traces PRIVATE ft_merge ft_metrics)
