# The installed tree. Nothing in it names its own prefix, so it can be moved. The libraries always
# go to lib, beside bin, because the command looks for the collector there.
include(CMakePackageConfigHelpers)

# What users run, as against the tests.
set(product_targets fragtune fragtune_collector fragtune-rehearse)
foreach(example adaptive diagonal hotspot matmul particles)
    list(APPEND product_targets fragtune-example-${example})
endforeach()
if(FRAGTUNE_HAVE_MPICH)
    list(APPEND product_targets fragtune_collector_mpich fragtune_runtime_mpich)
endif()
add_custom_target(product)
add_dependencies(product ${product_targets})

install(TARGETS ${product_targets} fragtune_runtime
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY include/fragtune DESTINATION include)
install(DIRECTORY python/fragtune DESTINATION ${FRAGTUNE_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION share/doc/fragtune)
install(DIRECTORY docs examples DESTINATION share/doc/fragtune PATTERN CMakeLists.txt EXCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/cli/fragtune.1" DESTINATION share/man/man1)
install(FILES "${PROJECT_BINARY_DIR}/cli/fragtune.bash" RENAME fragtune
    DESTINATION share/bash-completion/completions)

set(package "${PROJECT_BINARY_DIR}/package")

# pkg-config's users compile with mpicc or, failing that, get this MPI's flags from us. -isystem
# lets the mpi.h of another family's mpicc come first, so that <fragtune/runtime.h> sees the mix.
function(fragtune_install_pc pc_name library family include_dirs libraries)
    list(TRANSFORM include_dirs PREPEND "-isystem")
    list(JOIN include_dirs " " mpi_cflags)
    list(JOIN libraries " " mpi_libs)
    configure_file(cmake/package/fragtune.pc.in package/${pc_name}.pc @ONLY)
    install(FILES "${package}/${pc_name}.pc" DESTINATION lib/pkgconfig)
endfunction()

if(FRAGTUNE_MPI_IS_OPEN_MPI)
    set(first_family OPEN_MPI)
    set(mpich_library fragtune-mpich)
    set(mpich_include_dirs ${MPICH_INCLUDE_DIR})
    if(MPICH_LIBRARY)
        set(mpich_libraries ${MPICH_LIBRARY})
    endif()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, libopenmpi-dev")
else()
    set(first_family MPICH)
    set(mpich_library fragtune)
    set(mpich_include_dirs ${MPI_C_INCLUDE_DIRS})
    set(mpich_libraries ${MPI_C_LIBRARIES})
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "mpich, libmpich-dev")
endif()
fragtune_install_pc(fragtune fragtune ${first_family} "${MPI_C_INCLUDE_DIRS}" "${MPI_C_LIBRARIES}")
if(FRAGTUNE_HAVE_MPICH OR NOT FRAGTUNE_MPI_IS_OPEN_MPI)
    fragtune_install_pc(fragtune-mpich ${mpich_library} MPICH "${mpich_include_dirs}"
        "${mpich_libraries}")
endif()

foreach(file fragtune-config.cmake modulefile)
    configure_file(cmake/package/${file}.in package/${file} @ONLY)
endforeach()
write_basic_package_version_file("${package}/fragtune-config-version.cmake"
    COMPATIBILITY AnyNewerVersion)
install(FILES "${package}/fragtune-config.cmake" "${package}/fragtune-config-version.cmake"
    DESTINATION lib/cmake/fragtune)
install(FILES "${package}/modulefile" RENAME ${PROJECT_VERSION}
    DESTINATION share/modulefiles/fragtune)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The fragtune maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Finds where load imbalance costs an MPI program time, tunes a balancer\nby replaying one run, and plans the batch job.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/cmake/package/triggers")
include(CPack)
