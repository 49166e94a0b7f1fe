set(FACEIN_ENTER ${CMAKE_CURRENT_SOURCE_DIR}/root/enter --build ${PROJECT_BINARY_DIR})

# All of common/, for tests that reach across its folders.
get_property(layers GLOBAL PROPERTY FACEIN_LAYERS)
add_library(facein_common INTERFACE)
target_link_libraries(facein_common INTERFACE ${layers})

# Puts a program on the PATH of every throw-away root.
function(facein_bench_tool target)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/tools
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/tools)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
        $<$<BOOL:${FACEIN_WERROR}>:-Werror>)
endfunction()

# For parts of the bench that are not under test and would only slow the sanitizer pass.
add_library(facein_unsanitized INTERFACE)
target_compile_options(facein_unsanitized INTERFACE -fno-sanitize=all)
target_link_options(facein_unsanitized INTERFACE -fno-sanitize=all)

file(GLOB build_files CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(build_file ${build_files})
    cmake_path(GET build_file PARENT_PATH directory)
    add_subdirectory(${directory})
endforeach()
