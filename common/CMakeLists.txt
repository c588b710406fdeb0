fragtune_add_module(ft_common DEPENDS m)
