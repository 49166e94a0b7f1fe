# CPack runs this on the staged tree, to add what Debian's policy asks for.

if(NOT CPACK_FACEIN_PREFIX STREQUAL /usr)
    message(FATAL_ERROR "This build looks for its parts in ${CPACK_FACEIN_PREFIX}, but a package "
        "puts them in /usr. Configure with -DCMAKE_INSTALL_PREFIX=/usr, or run "
        "pam_facein/packaging/make-deb.")
endif()

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/${CPACK_PACKAGE_NAME})
file(MAKE_DIRECTORY ${doc})
file(COPY_FILE ${CPACK_FACEIN_LICENSE} ${doc}/copyright)
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog
    "${CPACK_PACKAGE_NAME} (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * FaceIn ${CPACK_PACKAGE_VERSION}. The git history lists the changes.\n\n"
    " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")

file(GLOB pages ${share}/man/man*/*)
execute_process(COMMAND gzip -9n ${pages} ${doc}/changelog COMMAND_ERROR_IS_FATAL ANY)
# Whatever the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
    COMMAND_ERROR_IS_FATAL ANY)
