# Oriel's own promises: what it does under faults, and which way and how often it sends.
foreach(path faults/fatal_error_ends_the_job faults/peer_is_killed faults/stuck_job_explains_itself
             faults/window_is_never_freed faults/window_used_inside_finalize
             faults/window_used_at_exit
             device/idle_targets_cost_nothing device/round_trips_are_few
             device/routes_carry_the_bytes device/long_copies_are_shared)
    suite_program(${path})
endforeach()
suite_program(faults/process_vm_is_forbidden faults/attempt.c)
suite_program(faults/resources_run_out faults/attempt.c LINK -rdynamic)

function(suite_kill_test moment nodes)
    suite_take_turn(debian_hosts hosts)
    math(EXPR seconds "30 * ${ORIEL_TEST_SLOWDOWN}")
    list(TRANSFORM ORIEL_TEST_SETTINGS PREPEND "-x;" OUTPUT_VARIABLE settings)
    foreach(host IN LISTS hosts)
        set(name faults/peer_is_killed.${moment}.n2x${nodes}.${host})
        oriel_mpi_binary(peer_is_killed ${host} program)
        add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/faults/killed_job"
                 "${ORIEL_MPIHOST}" run ${host} --nodes ${nodes} --timeout ${seconds} ${settings}
                 -n 2 "${ORIEL_LAUNCHER}" "${program}" ${moment})
        set_tests_properties(${name} PROPERTIES TIMEOUT 900 LABELS "mpi;${host};faults"
                             RESOURCE_LOCK mpihost SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

foreach(nodes 1 2)
    foreach(moment lock read fence)
        suite_kill_test(${moment} ${nodes})
    endforeach()
endforeach()
foreach(name window_is_never_freed window_used_inside_finalize window_used_at_exit)
    suite_test(faults/${name} debian_hosts PROGRAM ${name})
    suite_test(faults/${name}.n3x1 all_hosts PROGRAM ${name} RANKS 3)
    suite_test(faults/${name}.n3x2 multi_node_hosts PROGRAM ${name} RANKS 3 NODES 2)
endforeach()

set(scarce PROGRAM resources_run_out ARGS)
foreach(moment early late)
    suite_test(faults/resources_run_out.registration.${moment} multi_node_hosts ${scarce}
               registration ${moment} NODES 2 SETTINGS ORIEL_ROUTE=rkey
               ONCE "cannot register.*RLIMIT_MEMLOCK")
endforeach()
suite_test(faults/resources_run_out.memory.early.n2x2 multi_node_hosts ${scarce} memory early NODES 2)
# A device that cannot even be loaded ends the job with the cause.
suite_test(faults/resources_run_out.descriptors.early debian_hosts ${scarce} descriptors early
           FAILS EXPECT "MPI_Win_allocate.*Too many open files")
set(shortages memory.early memory.late descriptors.late)
# Using up the segments starves the whole IPC namespace, so the job must have its own.
execute_process(COMMAND "${ORIEL_MPIHOST}" namespaces RESULT_VARIABLE no_namespaces)
if(NOT no_namespaces)
    list(APPEND shortages segments.early segments.late)
endif()
foreach(shortage IN LISTS shortages)
    string(REPLACE . ";" words ${shortage})
    suite_test(faults/resources_run_out.${shortage} debian_hosts ${scarce} ${words})
endforeach()
foreach(moment early late)
    suite_test(faults/process_vm_is_forbidden.${moment} debian_hosts
               PROGRAM process_vm_is_forbidden ARGS ${moment})
endforeach()

suite_test(faults/fatal_error_ends_the_job all_hosts PROGRAM fatal_error_ends_the_job
           FAILS EXPECT MPI_Put "halo %s" 8000 4000 REJECT "^ok$")
suite_test(faults/stuck_job_explains_itself all_hosts PROGRAM stuck_job_explains_itself
           SETTINGS ORIEL_STALL_SECONDS=1 EXPECT "has waited" ledger)
suite_sweep_in_turn(auto debian_hosts 8 1 ARGS --threads standard/threads standard/f
                    standard/exclusive standard/posts beyond/lock_all beyond/nobody beyond/mixed)

foreach(nodes 1 2)
    foreach(route rkey message)
        suite_test(device/routes_carry_the_bytes.${route}.n2x${nodes} all_hosts NODES ${nodes}
                   PROGRAM routes_carry_the_bytes ARGS ${route} SETTINGS ORIEL_ROUTE=${route})
    endforeach()
endforeach()
suite_test(device/routes_carry_the_bytes.auto debian_hosts PROGRAM routes_carry_the_bytes
           ARGS neighbours)
suite_test(device/long_copies_are_shared all_hosts PROGRAM long_copies_are_shared
           SETTINGS ORIEL_HEAP=private)
# More neighbours post to one rank than its control block has slots.
suite_test(device/posts_beyond_the_slots debian_hosts PROGRAM posts_match_by_rank RANKS 19)
suite_test(device/round_trips_are_few.n2x2 all_hosts PROGRAM round_trips_are_few NODES 2)
suite_test(device/round_trips_are_few.message debian_hosts PROGRAM round_trips_are_few
           SETTINGS ORIEL_ROUTE=message)
suite_test(device/idle_targets_cost_nothing.n4x4 multi_node_hosts
           PROGRAM idle_targets_cost_nothing RANKS 4 NODES 4)
suite_test(device/idle_targets_cost_nothing.message debian_hosts PROGRAM idle_targets_cost_nothing
           RANKS 7 SETTINGS ORIEL_ROUTE=message)

suite_program(verbs/detach_at_every_point)
suite_test(device/detach_at_every_point.rkey all_hosts PROGRAM detach_at_every_point NODES 2
           SETTINGS ORIEL_ROUTE=rkey)

# Each wire-up, with disjoint groups, whose PMIx fences could be confused.
set(wired PROGRAM disjoint_groups_make_windows RANKS 4 SETTINGS ORIEL_LOG=info)
suite_test(device/wire_up.one_node all_hosts ${wired} EXPECT "need no network" REJECT "UCX|PMIx")
list(APPEND wired ORIEL_RING=off)
suite_test(device/wire_up.auto pmix_hosts ${wired} EXPECT "wire-up by PMIx")
suite_test(device/wire_up.auto hydra_hosts ${wired} EXPECT "wire-up by MPI" REJECT "by PMIx")
suite_test(device/wire_up.pmix pmix_hosts ${wired} ORIEL_BOOTSTRAP=pmix
           EXPECT "wire-up by PMIx" REJECT "wire-up by MPI")
suite_test(device/wire_up.mpi pmix_hosts ${wired} ORIEL_BOOTSTRAP=mpi
           EXPECT "wire-up by MPI" REJECT "by PMIx")
suite_test(device/wire_up.pmix_without_server hydra_hosts PROGRAM put_writes_its_bytes
           SETTINGS ORIEL_BOOTSTRAP=pmix FAILS EXPECT "ORIEL_BOOTSTRAP" "PMIx")
suite_test(device/misspelt_route all_hosts PROGRAM put_writes_its_bytes
           SETTINGS ORIEL_ROUTE=rkye FAILS EXPECT "rkye" "auto, rkey, message")

# With neither an agent nor a progress hook, only Oriel's own waits can serve a peer.
if(mpich4 IN_LIST ORIEL_HOSTS)
    oriel_mpi_test(device/no_agent_and_no_hook.mpich4 HOST mpich4 PROGRAM wait_finishes_a_long_get
                   SETTINGS ORIEL_AGENT=off LABELS device)
    oriel_mpi_test(faults/window_used_at_exit.no_hook.mpich4 HOST mpich4
                   PROGRAM window_used_at_exit LABELS faults)
endif()
