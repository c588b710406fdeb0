# fragtune_add_module(NAME [SOURCES files...] [DEPENDS targets...])
#
# A static library of the folder's C files, or of SOURCES. Modules hold no MPI; the command and
# the unit tests link them all, through ft_modules.
add_library(ft_modules INTERFACE)

function(fragtune_add_module name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPENDS")
    if(NOT arg_SOURCES)
        file(GLOB arg_SOURCES CONFIGURE_DEPENDS *.c)
    endif()
    add_library(${name} STATIC ${arg_SOURCES})
    target_link_libraries(${name} PUBLIC ${arg_DEPENDS})
    target_link_libraries(ft_modules INTERFACE ${name})
endfunction()
