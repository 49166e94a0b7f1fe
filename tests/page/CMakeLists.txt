# The parts of the phone's page that need no browser, under Node's own test runner.
if(NOT FACEIN_WEB OR FACEIN_SANITIZE)
    return()
endif()

set(page ${PROJECT_SOURCE_DIR}/pam_facein/web/page)
file(GLOB scripts CONFIGURE_DEPENDS test_*.ts)
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "page_" name ${name})
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND bash -c
        "set -o pipefail; \"$0\" --bundle --format=iife --platform=node \"$1\" | node"
        ${page}/node_modules/.bin/esbuild ${script})
    set_tests_properties(${name} PROPERTIES LABELS "unit;unprivileged" TIMEOUT 120)
endforeach()
