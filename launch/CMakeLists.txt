fragtune_add_module(ft_launch DEPENDS ft_common)

configure_file(fragtune-rank-agent "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fragtune-rank-agent" COPYONLY)
install(PROGRAMS fragtune-rank-agent DESTINATION lib)
