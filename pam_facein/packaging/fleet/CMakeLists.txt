# systemd looks in lib, whatever the machine's library directory is called.
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME facein.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME facein.conf)

install(FILES facein.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/facein/ansible)
