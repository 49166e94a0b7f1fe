# The Debian package libpam-facein-web: cpack --config CPackWebConfig.cmake

install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME facein-web.conf COMPONENT web)
configure_file(CPackWebConfig.cmake.in ${PROJECT_BINARY_DIR}/CPackWebConfig.cmake @ONLY)
