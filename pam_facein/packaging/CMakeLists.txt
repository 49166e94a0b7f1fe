# What ties FaceIn to the rest of a system, and the Debian package.

set(data ${CMAKE_INSTALL_DATADIR})
set(completer ${CMAKE_INSTALL_FULL_LIBEXECDIR}/facein/facein-complete)
if(EXISTS /etc/debian_version AND CMAKE_INSTALL_PREFIX STREQUAL /usr)
    set(zsh_functions ${data}/zsh/vendor-completions)
else()
    set(zsh_functions ${data}/zsh/site-functions)
endif()
foreach(file facein-complete facein.bash facein.zsh facein.fish)
    configure_file(completions/${file} ${file} @ONLY)
endforeach()
set(here ${CMAKE_CURRENT_BINARY_DIR})
install(PROGRAMS ${here}/facein-complete DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein)
install(FILES ${here}/facein.bash DESTINATION ${data}/bash-completion/completions RENAME facein)
install(FILES ${here}/facein.zsh DESTINATION ${zsh_functions} RENAME _facein)
install(FILES ${here}/facein.fish DESTINATION ${data}/fish/vendor_completions.d)

install(FILES pam-auth-update.profile DESTINATION ${data}/pam-configs RENAME facein)
install(FILES polkit-agent-helper.conf
    DESTINATION lib/systemd/system/polkit-agent-helper@.service.d RENAME facein.conf)

add_subdirectory(fleet)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME libpam-facein)
set(CPACK_PACKAGE_CONTACT "The FaceIn authors <maintainers@facein.example>"
    CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "log in with a FIDO2 security key instead of a password")
set(CPACK_PACKAGE_DESCRIPTION_FILE ${CMAKE_CURRENT_SOURCE_DIR}/debian/description)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/finish.cmake)
set(CPACK_FACEIN_PREFIX ${CMAKE_INSTALL_PREFIX})
set(CPACK_FACEIN_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, libfido2-1 (>= 1.12), libpam-runtime")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "dbus-bin, fido2-tools, libpam-facein-web, openssh-client, pinentry-gnome3 | pinentry-x11, sudo")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(script postinst prerm postrm triggers)
    list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${script})
endforeach()
# What is installed as COMPONENT web is a package of its own.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
