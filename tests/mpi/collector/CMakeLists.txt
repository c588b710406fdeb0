add_executable(dump_trace dump_trace.c)
target_link_libraries(dump_trace PRIVATE ft_trace ft_json)

foreach(name messages collectives access scenarios overhead annotated)
    add_executable(collector_${name} ${name}.c)
    target_link_libraries(collector_${name} PRIVATE MPI::MPI_C Threads::Threads)
endforeach()
target_link_options(collector_annotated PRIVATE -pie)

add_library(site_tool SHARED site_tool.c)
target_link_libraries(site_tool PRIVATE MPI::MPI_C)
set_target_properties(site_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
