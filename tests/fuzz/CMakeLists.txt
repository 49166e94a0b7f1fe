option(FACEIN_LIBFUZZER "Link the fuzz targets with libFuzzer; see tests/fuzz/run" OFF)

# The unit tests' keys and forged proofs, with support/check.h in place of the Check library.
set(unit ${PROJECT_SOURCE_DIR}/tests/unit/support)
add_library(fuzz_support STATIC support/fuzz.c support/properties.c
    ${unit}/files.c ${unit}/forge.c ${unit}/p256.c ${unit}/phone.c ${unit}/seeded.c
    ${unit}/signer.c)
target_include_directories(fuzz_support PUBLIC support)
target_link_libraries(fuzz_support PUBLIC facein_cli)
target_compile_options(fuzz_support PUBLIC -Wall -Wextra -Wshadow
    $<$<BOOL:${FACEIN_WERROR}>:-Werror>)
if(FACEIN_LIBFUZZER)
    target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
    target_sources(fuzz_support PRIVATE support/replay.c)
endif()

# The sources in directory NAME are the program fuzz_NAME, and so is the test that replays
# corpus/NAME.txt. Calls of each function in WRAP go to the target's __wrap_FUNCTION.
function(fuzz_target name)
    cmake_parse_arguments(PARSE_ARGV 1 extra "" "" "SOURCES;LIBRARIES;WRAP")
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    list(TRANSFORM extra_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/pam_facein/)
    file(GLOB shipped CONFIGURE_DEPENDS ${extra_SOURCES} "")
    add_executable(fuzz_${name} ${sources} ${shipped})
    list(TRANSFORM extra_WRAP PREPEND LINKER:--wrap=)
    target_link_options(fuzz_${name} PRIVATE ${extra_WRAP})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support ${extra_LIBRARIES})
    add_test(NAME fuzz_${name} COMMAND ${FACEIN_ENTER} --no-install $<TARGET_FILE:fuzz_${name}>
        ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}.txt)
    set_tests_properties(fuzz_${name} PROPERTIES LABELS "fuzz;sanitize" TIMEOUT 300)
endfunction()

fuzz_target(agents
    SOURCES prover/agent/client.c prover/agent/ask_agent.c prover/agent/ask_ssh_agent.c
    WRAP consent_prove session_destination fi_agent_connect fi_event_send)
fuzz_target(client)
fuzz_target(credentials)
fuzz_target(devices SOURCES prover/broker/devices.c LIBRARIES PkgConfig::FIDO2)
fuzz_target(import)
fuzz_target(login SOURCES module/*.c
    WRAP fi_child_spawn fi_child_end fi_event_receive fi_verifier_begin pam_syslog)
fuzz_target(protocol)
fuzz_target(sealed)
fuzz_target(services WRAP glob64)
fuzz_target(system WRAP open64 fopen64)
fuzz_target(text)
fuzz_target(tokens)
fuzz_target(web SOURCES web/courier/mailbox.c)
fuzz_target(window)
if(TARGET facein-ldap)
    pkg_check_modules(FUZZ_LDAP REQUIRED IMPORTED_TARGET ldap lber)
    fuzz_target(ldap LIBRARIES PkgConfig::FUZZ_LDAP)
endif()
