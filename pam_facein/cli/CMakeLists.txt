file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

# A library, so that unit tests and fuzzers can reach the command's parsers.
add_library(facein_cli STATIC ${sources})
target_link_libraries(facein_cli PUBLIC facein_common PkgConfig::PAM PRIVATE facein_strict)

add_executable(facein main.c)
target_link_libraries(facein PRIVATE facein_strict facein_cli)
install(TARGETS facein)
