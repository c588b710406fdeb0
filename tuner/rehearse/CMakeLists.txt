# The one part of the tuner that links MPI. It uses the runtime as any program does.
add_executable(fragtune-rehearse calibrate.c main.c play.c play_blocks.c together.c)
target_link_libraries(fragtune-rehearse PRIVATE fragtune_runtime ft_replay MPI::MPI_C)
