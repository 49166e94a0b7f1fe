pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.88)

add_executable(facein-courier main.c mailbox.c relay.c)
target_link_libraries(facein-courier PRIVATE facein_strict facein_web PkgConfig::CURL)
install(TARGETS facein-courier DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein COMPONENT web)
