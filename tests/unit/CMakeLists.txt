pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check>=0.15)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(unit_support STATIC ${support_sources})
target_link_libraries(unit_support PUBLIC facein_common PkgConfig::CHECK)
target_compile_definitions(unit_support PRIVATE CHECKOUT_PATH="${PROJECT_SOURCE_DIR}")
target_compile_options(unit_support PUBLIC -Wall -Wextra -Wshadow
    $<$<BOOL:${FACEIN_WERROR}>:-Werror>)

# The TESTs of each test_NAME.c are unit_NAME, and its ROOT_TESTs are unit_NAME_as_root.
# A test_NAME.cmake beside it can add sources or options to ${target}.
file(GLOB suites CONFIGURE_DEPENDS test_*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suites})
foreach(suite ${suites})
    cmake_path(GET suite STEM stem)
    string(REGEX REPLACE "^test_" "unit_" target ${stem})
    add_executable(${target} ${suite})
    target_link_libraries(${target} PRIVATE unit_support)
    include(${CMAKE_CURRENT_SOURCE_DIR}/${stem}.cmake OPTIONAL)
    file(STRINGS ${suite} unprivileged REGEX "^TEST")
    if(unprivileged)
        add_test(NAME ${target} COMMAND env CK_EXCLUDE_TAGS=root $<TARGET_FILE:${target}>)
        set_tests_properties(${target} PROPERTIES LABELS "unit;sanitize;unprivileged" TIMEOUT 300)
    endif()
    file(STRINGS ${suite} privileged REGEX "^ROOT_TEST")
    if(privileged)
        add_test(NAME ${target}_as_root COMMAND
            ${FACEIN_ENTER} --no-install env CK_INCLUDE_TAGS=root $<TARGET_FILE:${target}>)
        set_tests_properties(${target}_as_root PROPERTIES LABELS "unit;sanitize" TIMEOUT 300)
    endif()
endforeach()

add_test(NAME unit_second_verifier
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_second_verifier.py)
set_tests_properties(unit_second_verifier PROPERTIES LABELS "unit;unprivileged" TIMEOUT 300)
