# What docs/memory.md promises. A sanitized build would put MPI_Alloc_mem on malloc.
if(ORIEL_SANITIZE)
    return()
endif()

foreach(name pages_are_like_mallocs fork_gives_a_snapshot misuse_and_exhaustion_are_errors
             shared_windows_are_new_pages window_shows_the_pages_at_its_address
             null_rank_is_on_the_callers_node)
    oriel_test(memory/${name} ONE_OF all_hosts PROGRAM ${name})
endforeach()
oriel_test(memory/fork_gives_a_snapshot.n2x2 ONE_OF debian_hosts PROGRAM fork_gives_a_snapshot
           NODES 2)
foreach(ranks 2 4)
    oriel_test(memory/null_rank_is_on_the_callers_node.n${ranks}x2 ONE_OF debian_hosts
               PROGRAM null_rank_is_on_the_callers_node RANKS ${ranks} NODES 2)
endforeach()

set(heap ORIEL_HEAP=shared)
oriel_test(memory/malloc_windows_are_mapped HOSTS ${all_hosts} PROGRAM malloc_windows_are_mapped
           SETTINGS "${heap}")
oriel_test(memory/fork_gives_a_snapshot.heap ONE_OF debian_hosts PROGRAM fork_gives_a_snapshot
           SETTINGS "${heap}")
oriel_test(memory/window_shows_the_pages_at_its_address.heap ONE_OF debian_hosts
           PROGRAM window_shows_the_pages_at_its_address SETTINGS "${heap}")
oriel_test(sweep/heap.n2x1 ONE_OF all_hosts PROGRAM sweep TIMEOUT 120 ARGS --threads
           SETTINGS "${heap}")

list(GET debian_hosts 0 host)
oriel_mpi_program(under_asan PLAIN SOURCES under_a_checker.c FLAGS -g -O0 -fsanitize=address
                  LINK -fsanitize=address)
set(job HOSTS ${host} PROGRAM under_asan)
set(quiet ASAN_OPTIONS=detect_leaks=0) # the hosts leak
oriel_test(memory/asan.right ${job} SETTINGS ${quiet} EXPECT "^ok$" REJECT Sanitizer)
oriel_test(memory/asan.overflow ${job} SETTINGS ${quiet} ARGS overflow RANKS 1 FAILS
           EXPECT "SUMMARY.*heap-buffer-overflow.*under_a_checker.c:.* in mistake")
oriel_test(memory/asan.freed ${job} SETTINGS ${quiet} "${heap}" ARGS freed RANKS 1 FAILS
           EXPECT "SUMMARY.*heap-use-after-free.*under_a_checker.c:.* in mistake"
                  "the shared heap is off")

find_program(ORIEL_VALGRIND valgrind)
if(NOT ORIEL_VALGRIND)
    message(STATUS "valgrind is absent, so it is not tested")
    return()
endif()
oriel_mpi_program(under_valgrind PLAIN SOURCES under_a_checker.c FLAGS -g -O0)
oriel_mpi_binary(under_valgrind ${host} program)
set(job HOSTS ${host} COMMAND "${ORIEL_VALGRIND}" -q "${program}")
oriel_test(memory/valgrind.right ${job} EXPECT "^ok$" REJECT "under_a_checker.c")
oriel_test(memory/valgrind.freed ${job} ARGS freed RANKS 1
           EXPECT "Invalid write" "at .* mistake \\(under_a_checker.c" "block .* free'd")
