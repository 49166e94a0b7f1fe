add_library(sanitizer_hooks MODULE sanitizer_hooks.c)
target_link_libraries(sanitizer_hooks PRIVATE facein_unsanitized)
facein_bench_tool(sanitizer_hooks)

if(FACEIN_SANITIZE)
    add_executable(faulty faulty.c)
    facein_bench_tool(faulty)
    foreach(fault leak use_after_free overflow)
        # The shell hides the program's exit status, so only the report can fail the root.
        add_test(NAME root_notices_${fault} COMMAND sh -c
            "report=$(\"$@\" 2>&1); [ $? = 1 ] && echo \"$report\" | grep -A9 reported:" sh
            ${FACEIN_ENTER} --no-install sh -c "env -i $(which faulty) ${fault} || true")
    endforeach()
endif()
