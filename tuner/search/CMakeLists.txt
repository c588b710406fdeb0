fragtune_add_module(ft_search DEPENDS ft_common ft_json deps::nlopt deps::sqlite)
