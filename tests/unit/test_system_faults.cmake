# With 64-bit offsets and _FORTIFY_SOURCE, the C library gives some calls other names.
foreach(function close flock fstat64 fstatat64 fsync openat64 __openat64_2 read __read_chk
        renameat syncfs)
    target_link_options(${target} PRIVATE LINKER:--wrap=${function})
endforeach()
