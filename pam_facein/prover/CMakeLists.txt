file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(facein-prover ${sources})
target_link_libraries(facein-prover PRIVATE facein_strict facein_channel PkgConfig::FIDO2)
install(TARGETS facein-prover DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein)
