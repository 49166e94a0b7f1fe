# Trying every mutant takes minutes, so the ordinary tests only keep the tables from going stale.
if(NOT FACEIN_SANITIZE)
    add_test(NAME mutation_tables COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --match-only)
    set_tests_properties(mutation_tables PROPERTIES LABELS unprivileged)
endif()
