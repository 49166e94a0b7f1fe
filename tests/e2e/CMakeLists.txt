add_executable(pamdrive pamdrive.c)
target_link_libraries(pamdrive PRIVATE PkgConfig::PAM)
facein_bench_tool(pamdrive)
if(FACEIN_SANITIZE)
    # ASan wraps crypt, and crashes under pam_unix unless the library was loaded at the start.
    target_link_libraries(pamdrive PRIVATE -Wl,--no-as-needed crypt)
endif()

# sudo-rs came with Debian 13, and like sudo it cannot load a sanitized module.
if(EXISTS /etc/debian_version)
    file(STRINGS /etc/debian_version without_sudo_rs REGEX "^(12|bookworm)")
endif()

function(add_e2e_test name script labels sudo)
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -u ${script})
    set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 900
        ENVIRONMENT "FACEIN_BUILD=${PROJECT_BINARY_DIR};FACEIN_SUDO=${sudo}")
endfunction()

# Each test_NAME.py is the test e2e_NAME, with the labels on its "# labels:" line.
# With the label sudo-rs it is also e2e_NAME_sudo_rs, which alone carries that label.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "e2e_" name ${name})
    file(STRINGS ${script} labels REGEX "^# labels:")
    string(REPLACE "# labels:" "" labels "${labels}")
    separate_arguments(labels UNIX_COMMAND "e2e ${labels}")
    if(name MATCHES "^e2e_web_" AND NOT FACEIN_WEB)
        continue()
    endif()
    if(FACEIN_SANITIZE AND NOT "sanitize" IN_LIST labels)
        continue()
    endif()
    if("sudo-rs" IN_LIST labels AND NOT without_sudo_rs AND NOT FACEIN_SANITIZE)
        set(shared ${labels})
        list(REMOVE_ITEM shared sanitize)
        add_e2e_test(${name}_sudo_rs ${script} "${shared}" sudo-rs)
    endif()
    list(REMOVE_ITEM labels sudo-rs)
    add_e2e_test(${name} ${script} "${labels}" sudo)
endforeach()

# try makes its own root, and fails unless sudo admits with the key and refuses without it.
if(NOT FACEIN_SANITIZE)
    add_test(NAME try COMMAND setsid --wait
        ${PROJECT_SOURCE_DIR}/pam_facein/try --software-key --build ${PROJECT_BINARY_DIR})
    set_tests_properties(try PROPERTIES TIMEOUT 300)
endif()
