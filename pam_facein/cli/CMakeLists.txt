file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

# A library, so that unit tests and fuzzers can reach the command's parsers.
add_library(facein_cli STATIC ${sources})
target_link_libraries(facein_cli
    PUBLIC facein_verifier facein_channel facein_web PkgConfig::PAM crypt
    PRIVATE facein_strict PkgConfig::CBOR PkgConfig::JANSSON)

add_executable(facein main.c)
target_link_libraries(facein PRIVATE facein_strict facein_cli)
install(TARGETS facein)

# The same program under the names by which git, rsync, ssh and the module start it.
function(install_alias name directory)
    file(RELATIVE_PATH target ${directory} ${CMAKE_INSTALL_FULL_BINDIR}/facein)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/aliases)
    file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/aliases/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/aliases/${name} DESTINATION ${directory})
endfunction()
install_alias(facein-ssh ${CMAKE_INSTALL_FULL_BINDIR})
foreach(program aws docker git)
    install_alias(${program}-credential-facein ${CMAKE_INSTALL_FULL_BINDIR})
endforeach()
install_alias(facein-askpass ${CMAKE_INSTALL_FULL_LIBEXECDIR}/facein)
install_alias(facein-sk-keys ${CMAKE_INSTALL_FULL_LIBEXECDIR}/facein)
install_alias(facein-tmux ${CMAKE_INSTALL_FULL_LIBEXECDIR}/facein)
install_alias(facein-known-hosts ${CMAKE_INSTALL_FULL_LIBEXECDIR}/facein)
