pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.88)

add_executable(facein-fetch main.c)
target_link_libraries(facein-fetch PRIVATE facein_strict PkgConfig::CURL)
install(TARGETS facein-fetch DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein COMPONENT web)
