file(GLOB cases CONFIGURE_DEPENDS *cases.c)
add_executable(runtime-cases ${cases})
target_link_libraries(runtime-cases PRIVATE fragtune_runtime ${CMAKE_DL_LIBS})
if(FRAGTUNE_HAVE_MPICH AND MPICH_LIBRARY)
    add_executable(runtime-cases-mpich ${cases})
    target_link_libraries(runtime-cases-mpich PRIVATE fragtune_runtime_mpich ${MPICH_LIBRARY} ${CMAKE_DL_LIBS})
    set_target_properties(runtime-cases-mpich PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

add_executable(runtime-start start.c)
target_link_libraries(runtime-start PRIVATE fragtune_runtime)

# Linked with the runtime's own objects, so that it can count their allocations and fail them.
add_executable(runtime-random random.c allocations.c)
target_link_libraries(runtime-random PRIVATE ft_mpi_driver)
target_link_options(runtime-random PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free)
