# The build fetches nothing: npm has put the pinned libraries and esbuild in node_modules before.
set(modules ${CMAKE_CURRENT_SOURCE_DIR}/node_modules)
if(NOT EXISTS ${modules}/.bin/esbuild)
    message(FATAL_ERROR "The page's libraries are missing. Run 'npm ci --ignore-scripts' in "
        "${CMAKE_CURRENT_SOURCE_DIR}, or configure with -DFACEIN_WEB=OFF.")
endif()

set(script ${CMAKE_CURRENT_BINARY_DIR}/page.js)
file(GLOB sources CONFIGURE_DEPENDS *.ts)
add_custom_command(OUTPUT ${script} DEPENDS ${sources} tsconfig.json package-lock.json
    COMMAND ${modules}/.bin/esbuild main.ts --bundle --minify --target=es2020 --log-level=warning
        --outfile=${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
add_custom_target(facein_page ALL DEPENDS ${script})

# Whoever publishes the page passes the libraries on, so their licences go with it.
set(licences ${CMAKE_CURRENT_BINARY_DIR}/licences.txt)
file(READ ${PROJECT_SOURCE_DIR}/LICENSE text)
foreach(library ciphers curves hashes)
    file(READ ${modules}/@noble/${library}/LICENSE licence)
    string(APPEND text "\n\npage.js contains @noble/${library}:\n\n${licence}")
endforeach()
file(CONFIGURE OUTPUT ${licences} CONTENT "@text@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package-lock.json)

install(FILES index.html page.css ${script} ${licences}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/facein/page COMPONENT web)
