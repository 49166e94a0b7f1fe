# These tests are of the release build: ASan has an allocator of its own.
if(FACEIN_SANITIZE)
    return()
endif()

add_library(fault_injector MODULE injector.c)
facein_bench_tool(fault_injector)
foreach(tool client driver tracer)
    add_executable(fault_${tool} ${tool}.c)
    facein_bench_tool(fault_${tool})
endforeach()
target_link_libraries(fault_client PRIVATE facein_common)
target_link_libraries(fault_driver PRIVATE PkgConfig::PAM)
target_link_libraries(fault_tracer PRIVATE facein_common)
target_link_options(fault_client PRIVATE LINKER:--gc-sections)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "faults_" name ${name})
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -u ${script})
    set_tests_properties(${name} PROPERTIES
        LABELS "faults;slow" ENVIRONMENT FACEIN_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900)
endforeach()
