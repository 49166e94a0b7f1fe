# The parts of route web that need Node or libcurl. Each installs as COMPONENT web, which is the
# package libpam-facein-web.
if(NOT FACEIN_WEB)
    return()
endif()

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
    cmake_path(GET part PARENT_PATH directory)
    add_subdirectory(${directory})
endforeach()
