add_library(sanitizer_hooks MODULE sanitizer_hooks.c)
target_link_libraries(sanitizer_hooks PRIVATE facein_unsanitized)
facein_bench_tool(sanitizer_hooks)

if(FACEIN_SANITIZE)
    # sudo and sshd cannot load a sanitized module, so their tests get this one.
    include(ExternalProject)
    ExternalProject_Add(plain_module
        SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${PROJECT_BINARY_DIR}/tests/plain
        CMAKE_ARGS --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug
            -DCMAKE_INSTALL_PREFIX=${CMAKE_INSTALL_PREFIX}
        BUILD_COMMAND ${CMAKE_COMMAND} --build . --target pam_facein
        BUILD_ALWAYS ON INSTALL_COMMAND "")

    add_executable(faulty faulty.c)
    facein_bench_tool(faulty)
    foreach(fault leak use_after_free overflow)
        # The shell hides the program's exit status, so only the report can fail the root.
        add_test(NAME root_notices_${fault} COMMAND sh -c
            "report=$(\"$@\" 2>&1); [ $? = 1 ] && echo \"$report\" | grep -A9 reported:" sh
            ${FACEIN_ENTER} --no-install sh -c "env -i $(which faulty) ${fault} || true")
    endforeach()
endif()
