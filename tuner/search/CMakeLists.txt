fragtune_add_module(ft_search DEPENDS ft_launch ft_json deps::nlopt deps::sqlite)
