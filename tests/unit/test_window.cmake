target_link_libraries(${target} PRIVATE facein_cli)
