# The installed tree. Nothing in it names its own prefix, so it can be moved. The libraries always
# go to lib, beside bin, because the command looks for the collector there.
include(CMakePackageConfigHelpers)

# What users run, as against the tests.
set(product_targets fragtune fragtune_collector fragtune-rehearse)
foreach(example adaptive diagonal hotspot matmul particles)
    list(APPEND product_targets fragtune-example-${example})
endforeach()
if(TARGET fragtune_collector_mpich)
    list(APPEND product_targets fragtune_collector_mpich)
endif()
add_custom_target(product)
add_dependencies(product ${product_targets})

install(TARGETS ${product_targets} fragtune_runtime
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY include/fragtune DESTINATION include)
install(FILES README.md DESTINATION share/doc/fragtune)
install(DIRECTORY docs examples DESTINATION share/doc/fragtune PATTERN CMakeLists.txt EXCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/cli/fragtune.1" DESTINATION share/man/man1)
install(FILES "${PROJECT_BINARY_DIR}/cli/fragtune.bash" RENAME fragtune
    DESTINATION share/bash-completion/completions)

# pkg-config's users compile with mpicc or, failing that, get this MPI's flags from us.
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libs)
foreach(file fragtune.pc fragtune-config.cmake modulefile)
    configure_file(cmake/package/${file}.in package/${file} @ONLY)
endforeach()
set(package "${PROJECT_BINARY_DIR}/package")
write_basic_package_version_file("${package}/fragtune-config-version.cmake"
    COMPATIBILITY AnyNewerVersion)
install(FILES "${package}/fragtune.pc" DESTINATION lib/pkgconfig)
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
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, libopenmpi-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/cmake/package/triggers")
include(CPack)
