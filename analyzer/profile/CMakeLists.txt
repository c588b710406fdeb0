fragtune_add_module(ft_profile DEPENDS ft_common ft_trace ft_core ft_balance deps::sqlite deps::libdw
    deps::demangler)
