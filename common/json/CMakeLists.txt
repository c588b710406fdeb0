fragtune_add_module(ft_json DEPENDS ft_common deps::json)
