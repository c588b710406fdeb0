fragtune_add_module(ft_symbols DEPENDS ft_common deps::libdw deps::libelf deps::zlib deps::demangler)
