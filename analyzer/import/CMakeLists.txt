fragtune_add_module(ft_import DEPENDS ft_merge deps::jansson deps::zlib deps::brotli)
