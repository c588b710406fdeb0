file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/rank_agent\\.c$")
fragtune_add_module(ft_launch SOURCES ${sources} DEPENDS ft_common)

# The agent links no library, so it needs neither a loader nor a static C library. Where that cannot
# be built, as for another processor or with --coverage, it is an ordinary program.
set(bare_compile -DFRAGTUNE_BARE -O1 -ffreestanding -fno-stack-protector -fno-sanitize=all)
set(bare_link -static -nostdlib -fno-sanitize=all)
try_compile(FRAGTUNE_AGENT_IS_BARE "${CMAKE_CURRENT_BINARY_DIR}/probe"
    "${CMAKE_CURRENT_SOURCE_DIR}/rank_agent.c"
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}"
    COMPILE_DEFINITIONS -D_GNU_SOURCE ${bare_compile} LINK_OPTIONS ${bare_link})

add_executable(fragtune-rank-agent rank_agent.c)
set_target_properties(fragtune-rank-agent PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" SKIP_BUILD_RPATH ON INSTALL_RPATH "")
if(FRAGTUNE_AGENT_IS_BARE)
    target_compile_options(fragtune-rank-agent PRIVATE ${bare_compile})
    target_link_options(fragtune-rank-agent PRIVATE ${bare_link})
else()
    set_property(GLOBAL APPEND PROPERTY FRAGTUNE_LEFT_OUT
        "the static rank agent: a library that only the ranks preload must load into any program")
endif()
add_dependencies(ft_launch fragtune-rank-agent)
install(TARGETS fragtune-rank-agent RUNTIME DESTINATION lib)
