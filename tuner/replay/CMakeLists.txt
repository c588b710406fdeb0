add_subdirectory(engine)
add_subdirectory(blocks)
add_subdirectory(fragments)
fragtune_add_module(ft_replay DEPENDS ft_merge ft_replay_fragments)
