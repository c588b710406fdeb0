add_library(fragtune_example STATIC example.c)
target_link_libraries(fragtune_example PUBLIC fragtune_runtime m)
# A fused multiply-add rounds once, so one chosen in only one of two places would change the bits.
target_compile_options(fragtune_example PUBLIC -ffp-contract=off)

foreach(name matmul diagonal adaptive hotspot particles)
    add_executable(fragtune-example-${name} ${name}.c)
    target_link_libraries(fragtune-example-${name} PRIVATE fragtune_example)
endforeach()

# Users build the programs in languages/ themselves. This shows them to the compiler and the linter.
add_library(fragtune_language_examples OBJECT languages/divisors.c)
target_link_libraries(fragtune_language_examples PRIVATE fragtune_runtime)
