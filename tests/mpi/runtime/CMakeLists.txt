add_executable(runtime-cases cases.c graph_cases.c map_cases.c failure_cases.c misuse_cases.c
    memory_cases.c transport_cases.c thread_cases.c sharing_cases.c blocks_cases.c)
target_link_libraries(runtime-cases PRIVATE fragtune_runtime ${CMAKE_DL_LIBS})

add_executable(runtime-start start.c)
target_link_libraries(runtime-start PRIVATE fragtune_runtime)

# Linked with the runtime's own objects, so that it can count their allocations and fail them.
add_executable(runtime-random random.c allocations.c)
target_link_libraries(runtime-random PRIVATE ft_mpi_driver)
target_link_options(runtime-random PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free)
