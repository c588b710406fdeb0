# The package looks for libfragtune three folders up. Debian's Python searches this one under /usr.
set(FRAGTUNE_PYTHON_DIR lib/python3/dist-packages)
set(FRAGTUNE_PYTHON_DIR ${FRAGTUNE_PYTHON_DIR} PARENT_SCOPE)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${FRAGTUNE_PYTHON_DIR}")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/fragtune"
    "${PROJECT_BINARY_DIR}/${FRAGTUNE_PYTHON_DIR}/fragtune" SYMBOLIC)
