file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
    cmake_path(GET part PARENT_PATH directory)
    add_subdirectory(${directory})
endforeach()

# The module takes a missing registry directory for a fault, not for "nobody is enrolled".
install(DIRECTORY DESTINATION /etc/facein/users)
install(DIRECTORY DESTINATION /var/lib/facein)
