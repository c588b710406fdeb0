# glibc has iconv, but where the compiler finds GNU libiconv's header first, as conda's does, the
# calls go to that library.
find_package(Iconv REQUIRED)
fragtune_add_module(ft_common DEPENDS m Iconv::Iconv)
