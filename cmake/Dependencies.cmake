# Finds every library under CMAKE_PREFIX_PATH or the system's folders, as the target deps::NAME.
# An optional one that is found also defines FRAGTUNE_HAVE_NAME, in CMake and for the code that
# links it; otherwise its target is empty. -DFRAGTUNE_WITH_NAME=OFF leaves it out.

# fragtune_header_says(RESULT FOLDER HEADER CONDITION), where CONDITION suits the preprocessor.
function(fragtune_header_says result folder header condition)
    set(probe "${PROJECT_BINARY_DIR}/CMakeFiles/version_probe")
    file(WRITE "${probe}/probe.c" "#include <${header}>\n#if !(${condition})\n#error\n#endif\n")
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    try_compile(FRAGTUNE_PROBE_COMPILES "${probe}" "${probe}/probe.c"
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${folder}")
    set(${result} ${FRAGTUNE_PROBE_COMPILES} PARENT_SCOPE)
endfunction()

# fragtune_find_library(NAME HEADER h LIBRARY names... PACKAGE debian-name [WITHOUT what-is-lost]
#                       [LEAST version condition-on-the-header])
function(fragtune_find_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;PACKAGE;WITHOUT" "LIBRARY;LEAST")
    string(TOUPPER ${name} upper)
    add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
    if(arg_WITHOUT)
        option(FRAGTUNE_WITH_${upper} "Use ${name} where it is found" ON)
    endif()
    set(usable OFF)
    if(NOT arg_WITHOUT OR FRAGTUNE_WITH_${upper})
        find_path(${upper}_INCLUDE_DIR ${arg_HEADER})
        find_library(${upper}_LIBRARY NAMES ${arg_LIBRARY} NAMES_PER_DIR)
        if(${upper}_INCLUDE_DIR AND ${upper}_LIBRARY)
            set(usable ON)
        endif()
    endif()
    set(fault "was not found")
    set(lost "${arg_WITHOUT}")
    if(usable AND arg_LEAST)
        list(POP_FRONT arg_LEAST least)
        fragtune_header_says(usable "${${upper}_INCLUDE_DIR}" ${arg_HEADER} "${arg_LEAST}")
        if(NOT usable)
            set(fault "in ${${upper}_INCLUDE_DIR} is older than ${least}")
            string(APPEND lost ", as the one ${fault}")
            # So that the next run looks again, and finds a newer one.
            unset(${upper}_INCLUDE_DIR CACHE)
            unset(${upper}_LIBRARY CACHE)
        endif()
    endif()
    if(usable)
        target_include_directories(deps::${name} INTERFACE "${${upper}_INCLUDE_DIR}")
        target_link_libraries(deps::${name} INTERFACE "${${upper}_LIBRARY}")
        if(arg_WITHOUT)
            target_compile_definitions(deps::${name} INTERFACE FRAGTUNE_HAVE_${upper})
            set(FRAGTUNE_HAVE_${upper} ON PARENT_SCOPE)
        endif()
    elseif(arg_WITHOUT)
        set_property(GLOBAL APPEND PROPERTY FRAGTUNE_LEFT_OUT "${name}: ${lost}")
    else()
        message(FATAL_ERROR "${name} ${fault}. Install it (Debian: ${arg_PACKAGE}), add its "
            "prefix to CMAKE_PREFIX_PATH, or let scripts/install fetch all libraries without root.")
    endif()
endfunction()

fragtune_find_library(sqlite HEADER sqlite3.h LIBRARY sqlite3 PACKAGE libsqlite3-dev
    LEAST 3.26 "SQLITE_VERSION_NUMBER >= 3026000")
fragtune_find_library(json HEADER json-c/json.h LIBRARY json-c PACKAGE libjson-c-dev
    LEAST 0.14 "JSON_C_VERSION_NUM >= (14 << 8)")
fragtune_find_library(zlib HEADER zlib.h LIBRARY z PACKAGE zlib1g-dev)
fragtune_find_library(nlopt HEADER nlopt.h LIBRARY nlopt PACKAGE libnlopt-dev)
fragtune_find_library(ncurses HEADER curses.h LIBRARY ncursesw PACKAGE libncurses-dev)
find_library(TINFO_LIBRARY NAMES tinfow tinfo NAMES_PER_DIR)
if(TINFO_LIBRARY)
    target_link_libraries(deps::ncurses INTERFACE "${TINFO_LIBRARY}")
endif()
target_compile_definitions(deps::ncurses INTERFACE NCURSES_WIDECHAR=1)

fragtune_find_library(libdw HEADER elfutils/libdwfl.h LIBRARY dw PACKAGE libdw-dev)
fragtune_find_library(libelf HEADER gelf.h LIBRARY elf PACKAGE libelf-dev)
# The C++ runtime has the demangler, __cxa_demangle.
add_library(deps::demangler INTERFACE IMPORTED GLOBAL)
target_link_libraries(deps::demangler INTERFACE -l:libstdc++.so.6)

fragtune_find_library(papi HEADER papi.h LIBRARY papi WITHOUT "no --counters")
fragtune_find_library(brotli HEADER brotli/decode.h LIBRARY brotlidec
    WITHOUT "no import of Brotli-compressed files")
fragtune_find_library(otf2 HEADER otf2/otf2.h LIBRARY otf2 open-trace-format2
    LEAST 3.0 "OTF2_VERSION_MAJOR >= 3" WITHOUT "no export --to otf2")

if(BUILD_TESTING)
    fragtune_find_library(cunit HEADER CUnit/Basic.h LIBRARY cunit WITHOUT "no unit tests")
endif()
