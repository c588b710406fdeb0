fragtune_add_module(ft_trace DEPENDS ft_common)
