# These tests are of the release build: ASan goes with neither a memory cap nor ThreadSanitizer.
if(FACEIN_SANITIZE)
    return()
endif()

add_executable(login_load login_load.c)
target_link_libraries(login_load PRIVATE facein_common PkgConfig::PAM)
facein_bench_tool(login_load)

# The module's own sources once more, and their host, under ThreadSanitizer.
file(GLOB common_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/common/*/*.c)
get_target_property(module_sources pam_facein SOURCES)
add_library(pam_facein_tsan MODULE ${common_sources} ${module_sources})
add_executable(login_load_tsan login_load.c)
foreach(target pam_facein_tsan login_load_tsan)
    target_link_libraries(${target} PRIVATE facein_common PkgConfig::PAM)
    target_compile_options(${target} PRIVATE -fsanitize=thread -O1)
    target_link_options(${target} PRIVATE -fsanitize=thread)
    facein_bench_tool(${target})
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "load_" name ${name})
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -u ${script})
    set_tests_properties(${name} PROPERTIES
        LABELS "load;slow" ENVIRONMENT FACEIN_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
endforeach()
