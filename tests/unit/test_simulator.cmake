target_link_libraries(${target} PRIVATE facein_cli)
target_compile_definitions(${target} PRIVATE PAM_DIRECTORY="${FACEIN_PAM_DIR}")
