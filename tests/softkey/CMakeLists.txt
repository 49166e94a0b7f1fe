pkg_check_modules(CBOR REQUIRED IMPORTED_TARGET libcbor)

add_executable(softkey
    buffer.c client_pin.c credential.c credential_management.c
    crypto.c ctap2.c ctaphid.c events.c get_assertion.c
    items.c main.c make_credential.c pin_protocol.c presence.c state.c switches.c
    transport_pty.c transport_uhid.c u2f.c verification.c)
target_link_libraries(softkey PRIVATE facein_unsanitized PkgConfig::CBOR PkgConfig::CRYPTO)
facein_bench_tool(softkey)
