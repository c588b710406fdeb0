# A user's project, which knows fragtune only as an installed package.
cmake_minimum_required(VERSION 3.18)
project(outside C CXX)
if(LANGUAGES)
    enable_language(Fortran)
endif()

find_package(fragtune 1.0 REQUIRED)

add_executable(squares squares.c)
target_link_libraries(squares PRIVATE fragtune::fragtune)

# The same source as C++ shows that the headers serve both.
configure_file(squares.c squares.cpp COPYONLY)
add_executable(squares_cxx "${PROJECT_BINARY_DIR}/squares.cpp")
target_link_libraries(squares_cxx PRIVATE fragtune::fragtune)

if(LANGUAGES)
    add_executable(divisors_cpp divisors.cpp)
    target_link_libraries(divisors_cpp PRIVATE fragtune::fragtune)
    add_executable(divisors_f90 divisors.f90)
    target_link_libraries(divisors_f90 PRIVATE fragtune::fortran)
endif()
