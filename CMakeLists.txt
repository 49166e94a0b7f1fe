cmake_minimum_required(VERSION 3.25)
project(facein VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)
include(CheckCCompilerFlag)
include(CheckPIESupported)
include(CheckSymbolExists)
find_package(PkgConfig REQUIRED)

option(FACEIN_TESTS "Build the tests and the software key (never installed)" OFF)
option(FACEIN_WEB "Build the page and the courier of route web (needs Node and libcurl)" OFF)
option(FACEIN_WERROR "Treat warnings in the shipped source as errors" OFF)
option(FACEIN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
check_pie_supported()
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 _TIME_BITS=64)

if(FACEIN_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

# The module runs inside other programs, and its helpers must inherit none of their descriptors.
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(posix_spawn_file_actions_addclosefrom_np spawn.h HAVE_SPAWN_CLOSEFROM)
if(NOT HAVE_SPAWN_CLOSEFROM)
    message(FATAL_ERROR "FaceIn needs glibc 2.34 or later: this C library lacks "
        "posix_spawn_file_actions_addclosefrom_np, as musl does.")
endif()
try_compile(HAVE_SANDBOX SOURCES ${PROJECT_SOURCE_DIR}/pam_facein/prover/sandbox.c
    COMPILE_DEFINITIONS -D_GNU_SOURCE CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}
    SOURCE_FROM_CONTENT main.c "int main(void) { return 0; }" OUTPUT_VARIABLE sandbox_log)
if(NOT HAVE_SANDBOX)
    string(REGEX MATCH "error[^\n]*" cause "${sandbox_log}")
    message(FATAL_ERROR "FaceIn's sandbox needs Linux's headers, and x86-64 or little-endian "
        "arm64, arm, riscv64 or ppc64. The compiler said: ${cause}")
endif()

# Everything that ships links this target for its warnings and hardening.
add_library(facein_strict INTERFACE)
target_compile_options(facein_strict INTERFACE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef -Wcast-qual
    -Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
    -fvisibility=hidden -fstack-protector-strong -ffunction-sections -fdata-sections
    $<$<BOOL:${FACEIN_WERROR}>:-Werror>)
foreach(flag -fstack-clash-protection -fcf-protection=full -mbranch-protection=standard
        -ftrivial-auto-var-init=zero -fzero-call-used-regs=used-gpr)
    string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
    check_c_compiler_flag(${flag} ${supported})
    if(${supported})
        target_compile_options(facein_strict INTERFACE ${flag})
    endif()
endforeach()
if(NOT FACEIN_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "_FORTIFY_SOURCE")
    target_compile_options(facein_strict INTERFACE
        $<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3>)
endif()
target_link_options(facein_strict INTERFACE
    LINKER:-z,relro LINKER:-z,now LINKER:-z,noexecstack LINKER:--as-needed LINKER:--gc-sections)

pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium>=1.0.18)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto>=3.0)
pkg_check_modules(FIDO2 REQUIRED IMPORTED_TARGET libfido2>=1.12)
pkg_check_modules(CBOR REQUIRED IMPORTED_TARGET libcbor)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.14)

# Debian 13's pam.pc requires audit.pc, which libpam0g-dev does not bring, so pkg-config is no use.
find_path(PAM_INCLUDE_DIR security/pam_modules.h REQUIRED)
find_library(PAM_LIBRARY pam REQUIRED)
add_library(PkgConfig::PAM INTERFACE IMPORTED)
target_include_directories(PkgConfig::PAM INTERFACE ${PAM_INCLUDE_DIR})
target_link_libraries(PkgConfig::PAM INTERFACE ${PAM_LIBRARY})

# libpam looks only in its own directory, whatever the prefix: /usr/lib/<triplet>/security on
# Debian, /usr/lib64/security on Fedora.
find_path(FACEIN_PAM_DIR pam_permit.so
    PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib /lib/${CMAKE_LIBRARY_ARCHITECTURE}
    PATH_SUFFIXES security NO_DEFAULT_PATH REQUIRED
    DOC "Where pam_facein.so is installed")

# Whatever the umask of who installs, screen lockers must be able to read the registry.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

add_subdirectory(common)
# Only now, since each folder of common/ must see no headers but those that it may use.
include_directories(${PROJECT_SOURCE_DIR})
add_subdirectory(pam_facein)

# Each further name in a page's NAME section gets a stub that leads man(1) to the page.
function(install_page page)
    cmake_path(GET page FILENAME file)
    string(REGEX MATCH "[0-9]$" section ${file})
    set(destination ${CMAKE_INSTALL_MANDIR}/man${section})
    install(FILES ${page} DESTINATION ${destination})

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
    file(READ ${page} text)
    string(REGEX MATCH "\\.Sh NAME\n(\\.Nm [^\n]*\n)+" heading "${text}")
    string(REGEX MATCHALL "facein-[a-z0-9-]+|[a-z]+-credential-facein" names "${heading}")
    list(TRANSFORM names APPEND .${section})
    list(REMOVE_ITEM names ${file})
    foreach(stub ${names})
        file(CONFIGURE OUTPUT man/${stub} CONTENT ".so man${section}/${file}\n")
        install(FILES ${PROJECT_BINARY_DIR}/man/${stub} DESTINATION ${destination})
    endforeach()
endfunction()

file(GLOB pages CONFIGURE_DEPENDS man/*.[1-8])
foreach(page ${pages})
    install_page(${page})
endforeach()

if(FACEIN_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
