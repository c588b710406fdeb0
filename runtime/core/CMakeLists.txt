fragtune_add_module(ft_core DEPENDS ft_balance ft_trace ft_common)
