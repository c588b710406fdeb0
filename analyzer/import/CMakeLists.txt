fragtune_add_module(ft_import DEPENDS ft_merge deps::json deps::zlib deps::brotli)
