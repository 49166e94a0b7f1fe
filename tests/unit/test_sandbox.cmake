target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/pam_facein/prover/sandbox.c)
