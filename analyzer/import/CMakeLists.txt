fragtune_add_module(ft_import DEPENDS ft_profile deps::jansson deps::zlib deps::brotli)
