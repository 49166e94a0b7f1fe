file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pam_facein MODULE ${sources})
set_target_properties(pam_facein PROPERTIES
    PREFIX "" LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(pam_facein PRIVATE
    facein_strict facein_verifier facein_channel facein_web PkgConfig::PAM)
target_link_options(pam_facein PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs)
install(TARGETS pam_facein DESTINATION ${FACEIN_PAM_DIR})
