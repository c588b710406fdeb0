fragtune_add_module(ft_profile DEPENDS ft_common deps::sqlite)
