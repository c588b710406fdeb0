# Each commands/NAME.c defines cli_command_NAME; the list of them is generated.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
set(entries "")
foreach(file ${commands})
    get_filename_component(name "${file}" NAME_WE)
    string(APPEND entries "CLI_COMMAND(${name})\n")
endforeach()
file(GENERATE OUTPUT commands.def CONTENT "${entries}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fragtune ${sources} ${commands})
target_include_directories(fragtune PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(fragtune PRIVATE ft_modules)

# The command writes its own manual page and completion, so they cannot fall behind it.
add_custom_command(OUTPUT fragtune.1 fragtune.bash DEPENDS fragtune VERBATIM
    COMMAND fragtune help man > fragtune.1
    COMMAND fragtune help completion > fragtune.bash)
add_custom_target(fragtune_help ALL DEPENDS fragtune.1 fragtune.bash)
