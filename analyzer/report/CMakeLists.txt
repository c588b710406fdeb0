fragtune_add_module(ft_report DEPENDS ft_metrics ft_json)
