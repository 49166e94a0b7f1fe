target_link_options(${target} PRIVATE LINKER:--wrap=getentropy)
