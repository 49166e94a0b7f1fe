foreach(function
        getentropy crypto_hash_sha256 crypto_hash_sha512 crypto_hash_sha512_init
        crypto_hash_sha512_update crypto_hash_sha512_final crypto_core_ed25519_add
        crypto_core_ed25519_sub crypto_core_ed25519_is_valid_point
        crypto_core_ed25519_scalar_reduce crypto_scalarmult_ed25519_noclamp
        crypto_scalarmult_ed25519_base_noclamp BN_bin2bn BN_bn2binpad BN_nnmod BN_CTX_new BN_new
        EC_POINT_new EC_POINT_oct2point EC_POINT_point2oct EC_POINT_mul EC_POINT_add
        EC_POINT_invert)
    target_link_options(${target} PRIVATE LINKER:--wrap=${function})
endforeach()
