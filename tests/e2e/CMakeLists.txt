add_executable(pamdrive pamdrive.c)
target_link_libraries(pamdrive PRIVATE PkgConfig::PAM)
facein_bench_tool(pamdrive)
if(FACEIN_SANITIZE)
    # ASan wraps crypt, and crashes under pam_unix unless the library was loaded at the start.
    target_link_libraries(pamdrive PRIVATE -Wl,--no-as-needed crypt)
endif()

# Each test_NAME.py is the test e2e_NAME, with the labels on its "# labels:" line.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "e2e_" name ${name})
    file(STRINGS ${script} labels REGEX "^# labels:")
    string(REPLACE "# labels:" "" labels "${labels}")
    separate_arguments(labels UNIX_COMMAND "e2e ${labels}")
    if(FACEIN_SANITIZE AND NOT "sanitize" IN_LIST labels)
        continue()
    endif()
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -u ${script})
    set_tests_properties(${name} PROPERTIES
        LABELS "${labels}" ENVIRONMENT FACEIN_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
endforeach()

# try makes its own root, and fails unless sudo admits with the key and refuses without it.
if(NOT FACEIN_SANITIZE)
    add_test(NAME try COMMAND setsid --wait
        ${PROJECT_SOURCE_DIR}/pam_facein/try --software-key --build ${PROJECT_BINARY_DIR})
    set_tests_properties(try PROPERTIES TIMEOUT 300)
endif()
