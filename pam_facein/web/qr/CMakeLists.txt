find_path(QRCODEGEN_INCLUDE_DIR qrcodegen.h PATH_SUFFIXES qrcodegen REQUIRED)
find_library(QRCODEGEN_LIBRARY qrcodegen REQUIRED)

add_executable(facein-qr main.c)
target_include_directories(facein-qr SYSTEM PRIVATE ${QRCODEGEN_INCLUDE_DIR})
target_link_libraries(facein-qr PRIVATE facein_strict facein_web ${QRCODEGEN_LIBRARY})
install(TARGETS facein-qr DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/facein COMPONENT web)
