# This part needs no setting and calls no malloc.
add_library(oriel_ucx_store STATIC arena.c chunk.c file.c hooks.c huge.c numa.c snapshot.c store.c)
target_include_directories(oriel_ucx_store PUBLIC ..)
target_link_libraries(oriel_ucx_store PUBLIC oriel_headers Threads::Threads)

add_library(oriel_ucx_memory STATIC handover.c mapping.c pool.c segment.c)
target_link_libraries(oriel_ucx_memory PUBLIC oriel_ucx_store oriel_ucx_base)

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
