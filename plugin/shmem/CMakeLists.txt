find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h REQUIRED)

# Segments and their allocator, for the device and the heap. It reads no setting and calls no malloc.
add_library(oriel_shmem_store STATIC
    arena.c block.c file.c hooks.c huge.c numa.c snapshot.c store.c)
target_include_directories(oriel_shmem_store PUBLIC ..)
target_include_directories(oriel_shmem_store SYSTEM PUBLIC "${VALGRIND_INCLUDE_DIR}")
target_link_libraries(oriel_shmem_store PUBLIC oriel_headers Threads::Threads)

# The pool, and the mapping of neighbours' segments, for the device alone.
add_library(oriel_shmem STATIC checked.c fd_passing.c mapping.c pool.c segment.c)
target_link_libraries(oriel_shmem PUBLIC oriel_shmem_store)

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
