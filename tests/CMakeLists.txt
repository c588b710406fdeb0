# A test is a file: FOLDER/NAME_test.c (CUnit) or FOLDER/NAME_test.sh is the test FOLDER/NAME, with
# the folder's first part as its label. Programs that tests run go to tests/bin in the build tree.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

function(fragtune_declare_test file)
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/tests" "${file}")
    string(REGEX REPLACE "_test\\.[a-z]+$" "" name "${name}")
    string(REGEX MATCH "^[^/]+" label "${name}")
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 400 SKIP_RETURN_CODE 77
        ENVIRONMENT "FRAGTUNE_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

# The folder's other C files are helpers that all of its tests may use.
function(fragtune_add_cunit_tests folder)
    file(GLOB tests CONFIGURE_DEPENDS ${folder}/*_test.c)
    file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
    add_library(ft_${folder}_support STATIC support/unit.c ${helpers})
    target_link_libraries(ft_${folder}_support PUBLIC ft_modules deps::cunit)
    target_compile_definitions(ft_${folder}_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    foreach(file ${tests})
        get_filename_component(name "${file}" NAME_WE)
        add_executable(${folder}_${name} "${file}")
        target_link_libraries(${folder}_${name} PRIVATE ft_${folder}_support)
        add_dependencies(cunit_tests ${folder}_${name})
        fragtune_declare_test("${file}" ${folder}_${name})
    endforeach()
endfunction()

add_custom_target(cunit_tests)
if(FRAGTUNE_HAVE_CUNIT)
    fragtune_add_cunit_tests(unit)
    fragtune_add_cunit_tests(sim)
    # The simulations inject allocation failures.
    target_link_options(ft_sim_support INTERFACE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS *_test.sh)
foreach(file ${scripts})
    fragtune_declare_test("${file}" bash "${file}")
endforeach()

# Folders that build programs of their own.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
list(FILTER lists EXCLUDE REGEX "/outside/CMakeLists")
foreach(file ${lists})
    get_filename_component(folder "${file}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
