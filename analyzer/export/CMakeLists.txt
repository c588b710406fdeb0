fragtune_add_module(ft_export DEPENDS ft_browse ft_metrics deps::otf2)
