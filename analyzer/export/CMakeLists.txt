fragtune_add_module(ft_export DEPENDS ft_browse ft_metrics ft_json deps::otf2)
