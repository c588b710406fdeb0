# Language, warnings, sanitizers, and a build tree laid out like the installed one.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The command finds its libraries relative to itself, so both trees work wherever they are moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
add_compile_definitions(_GNU_SOURCE FRAGTUNE_VERSION="${PROJECT_VERSION}")

set(c_flags -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
    -fno-semantic-interposition)
if(FRAGTUNE_WERROR)
    list(APPEND c_flags -Werror)
endif()
if(FRAGTUNE_FUZZ)
    list(APPEND c_flags -fsanitize=fuzzer-no-link)
endif()
if(FRAGTUNE_SANITIZE)
    list(APPEND c_flags -fsanitize=${FRAGTUNE_SANITIZE} -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${FRAGTUNE_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
