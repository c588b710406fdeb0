fragtune_add_module(ft_replay_engine DEPENDS ft_common ft_json Threads::Threads)
