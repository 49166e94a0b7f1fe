add_executable(facein-password main.c)
target_link_libraries(facein-password PRIVATE facein_strict facein_channel crypt)
install(TARGETS facein-password DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein)
