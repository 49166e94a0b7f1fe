pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check>=0.15)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(unit_support STATIC ${support_sources})
target_link_libraries(unit_support PUBLIC facein_common PkgConfig::CHECK)
target_compile_definitions(unit_support PUBLIC CHECKOUT="${PROJECT_SOURCE_DIR}")
target_compile_options(unit_support PUBLIC -Wall -Wextra -Wshadow
    $<$<BOOL:${FACEIN_WERROR}>:-Werror>)

# Each test_NAME.c is the test unit_NAME, run in a throw-away root. A test_NAME.cmake beside it
# can add sources or options to ${target}.
file(GLOB suites CONFIGURE_DEPENDS test_*.c)
foreach(suite ${suites})
    cmake_path(GET suite STEM stem)
    string(REGEX REPLACE "^test_" "unit_" target ${stem})
    add_executable(${target} ${suite})
    target_link_libraries(${target} PRIVATE unit_support)
    include(${CMAKE_CURRENT_SOURCE_DIR}/${stem}.cmake OPTIONAL)
    add_test(NAME ${target} COMMAND ${FACEIN_ENTER} --no-install $<TARGET_FILE:${target}>)
    set_tests_properties(${target} PROPERTIES LABELS "unit;sanitize" TIMEOUT 300)
endforeach()

add_test(NAME unit_second_verifier
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_second_verifier.py)
set_tests_properties(unit_second_verifier PROPERTIES LABELS unit TIMEOUT 300)
