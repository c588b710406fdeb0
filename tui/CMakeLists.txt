file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
fragtune_add_module(ft_tui SOURCES ${sources} DEPENDS ft_browse ft_merge ft_symbols ft_tune deps::ncurses Threads::Threads)
