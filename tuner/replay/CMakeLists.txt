fragtune_add_module(ft_replay DEPENDS ft_profile ft_core ft_json Threads::Threads)
