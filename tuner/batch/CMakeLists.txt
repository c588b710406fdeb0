file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
fragtune_add_module(ft_batch SOURCES ${sources} DEPENDS ft_import ft_replay ft_scale ft_json deps::zlib)
