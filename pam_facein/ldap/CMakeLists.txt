install(FILES schema.ldif access.ldif DESTINATION ${CMAKE_INSTALL_DATADIR}/facein/ldap)

pkg_check_modules(LDAP IMPORTED_TARGET ldap>=2.5 lber)
if(NOT LDAP_FOUND)
    message(STATUS "libldap was not found, so facein-ldap will not be built")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(facein-ldap ${sources})
target_link_libraries(facein-ldap PRIVATE facein_strict facein_registry PkgConfig::LDAP)
install(TARGETS facein-ldap DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein)
