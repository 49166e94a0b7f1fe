configure_file(paths.h.in ${PROJECT_BINARY_DIR}/generated/common/paths.h @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(facein_common STATIC ${sources})
target_include_directories(facein_common PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(facein_common
    PUBLIC PkgConfig::SODIUM PkgConfig::CRYPTO
    PRIVATE $<BUILD_INTERFACE:facein_strict>)
