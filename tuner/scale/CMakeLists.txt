fragtune_add_module(ft_scale DEPENDS ft_merge ft_metrics ft_json)
