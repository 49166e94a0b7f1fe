add_library(facein-undumpable MODULE undumpable.c)
set_target_properties(facein-undumpable PROPERTIES PREFIX "")
target_link_libraries(facein-undumpable PRIVATE facein_strict)
# It is loaded into other projects' programs, which have no sanitizer's runtime.
target_compile_options(facein-undumpable PRIVATE -fno-sanitize=all)
target_link_options(facein-undumpable PRIVATE -fno-sanitize=all)
install(TARGETS facein-undumpable DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein)
