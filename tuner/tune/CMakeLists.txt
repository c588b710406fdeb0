fragtune_add_module(ft_tune DEPENDS ft_replay ft_search deps::nlopt)
