add_executable(sample_profile sample_profile.c ../../unit/sample_graph.c)
target_link_libraries(sample_profile PRIVATE ft_merge)

add_executable(replay_speed replay_speed.c)
target_link_libraries(replay_speed PRIVATE ft_replay)
add_executable(refine refine.c)
target_link_libraries(refine PRIVATE fragtune_runtime)
add_executable(tuning_teams teams.c)
target_link_libraries(tuning_teams PRIVATE fragtune_runtime)
