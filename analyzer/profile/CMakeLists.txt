fragtune_add_module(ft_profile DEPENDS ft_common ft_trace ft_merge deps::sqlite)
