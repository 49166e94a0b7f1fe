# facein_layer(FOLDER USES...) makes a folder the static library facein_FOLDER. It can include the
# headers, and call the functions, of only what it USES, directly or through them.
function(facein_layer folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_library(facein_${folder} STATIC ${sources})
    target_link_libraries(facein_${folder} PUBLIC ${ARGN} PRIVATE facein_strict)

    # An include directory in which common/ has this folder and no other.
    set(view ${CMAKE_CURRENT_BINARY_DIR}/include/${folder})
    file(MAKE_DIRECTORY ${view}/common)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/common/${folder} SYMBOLIC)
    target_include_directories(facein_${folder} PUBLIC ${view})

    # A static library is never linked by itself, so this shows that nothing else is needed.
    add_library(facein_${folder}_alone MODULE $<TARGET_OBJECTS:facein_${folder}>)
    target_link_libraries(facein_${folder}_alone PRIVATE ${ARGN})
    target_link_options(facein_${folder}_alone PRIVATE LINKER:-z,defs)

    set_property(GLOBAL APPEND PROPERTY FACEIN_LAYERS facein_${folder})
endfunction()

facein_layer(base PkgConfig::SODIUM)
facein_layer(system facein_base)
facein_layer(proof facein_base PkgConfig::CRYPTO)
facein_layer(formats facein_proof)
facein_layer(settings facein_formats facein_system)
facein_layer(registry facein_settings)
facein_layer(verifier facein_registry)
facein_layer(channel facein_formats facein_system)
facein_layer(web facein_settings)

configure_file(base/paths.h.in generated/common/base/paths.h @ONLY)
target_include_directories(facein_base PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
