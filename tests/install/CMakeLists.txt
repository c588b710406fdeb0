# The tests build outside/ against an installed tree. Here it only meets the warnings and the linter.
add_library(outside_source OBJECT outside/squares.c)
target_link_libraries(outside_source PRIVATE fragtune_runtime)
