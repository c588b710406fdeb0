fragtune_add_module(ft_profile DEPENDS ft_common ft_trace deps::sqlite Threads::Threads)
