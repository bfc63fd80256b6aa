# What Oriel does when a peer dies, a resource runs out, or a program ends untidily.
oriel_mpi_program(process_vm_is_forbidden SOURCES process_vm_is_forbidden.c attempt.c)
oriel_mpi_program(resources_run_out SOURCES resources_run_out.c attempt.c LINK -rdynamic)

foreach(nodes 1 2)
    foreach(moment lock read fence)
        oriel_test(faults/peer_is_killed.${moment}.n2x${nodes} ONE_OF debian_hosts NODES ${nodes}
                   PROGRAM peer_is_killed ARGS ${moment} TIMEOUT 30
                   WRAPPER "${CMAKE_CURRENT_SOURCE_DIR}/killed_job")
    endforeach()
endforeach()
foreach(name window_is_never_freed window_used_inside_finalize window_used_at_exit)
    oriel_test(faults/${name} ONE_OF debian_hosts PROGRAM ${name})
    oriel_test(faults/${name}.n3x1 ONE_OF all_hosts PROGRAM ${name} RANKS 3)
    oriel_test(faults/${name}.n3x2 ONE_OF multi_node_hosts PROGRAM ${name} RANKS 3 NODES 2)
endforeach()
oriel_test(faults/window_used_at_exit.no_hook HOSTS mpich4 PROGRAM window_used_at_exit)

set(scarce PROGRAM resources_run_out ARGS)
foreach(moment early late)
    oriel_test(faults/resources_run_out.registration.${moment}
               ONE_OF multi_node_hosts ${scarce} registration ${moment} NODES 2
               SETTINGS ORIEL_ROUTE=rkey ONCE "cannot register.*RLIMIT_MEMLOCK")
endforeach()
oriel_test(faults/resources_run_out.memory.early.n2x2 ONE_OF multi_node_hosts ${scarce} memory early
           NODES 2)
# A device that cannot even be loaded ends the job with the cause.
oriel_test(faults/resources_run_out.descriptors.early
           ONE_OF debian_hosts ${scarce} descriptors early FAILS
           EXPECT "MPI_Win_allocate.*Too many open files")
set(shortages memory.early memory.late descriptors.late)
# Using up the segments starves the whole IPC namespace, so the job must have its own.
execute_process(COMMAND "${ORIEL_MPIHOST}" namespaces RESULT_VARIABLE no_namespaces)
if(NOT no_namespaces)
    list(APPEND shortages segments.early segments.late)
endif()
foreach(shortage IN LISTS shortages)
    string(REPLACE . ";" words ${shortage})
    oriel_test(faults/resources_run_out.${shortage} ONE_OF debian_hosts ${scarce} ${words})
endforeach()
foreach(moment early late)
    oriel_test(faults/process_vm_is_forbidden.${moment} ONE_OF debian_hosts
               PROGRAM process_vm_is_forbidden ARGS ${moment})
endforeach()

oriel_test(faults/fatal_error_ends_the_job ONE_OF all_hosts PROGRAM fatal_error_ends_the_job FAILS
           EXPECT MPI_Put "halo %s" 8000 4000 REJECT "^ok$")
oriel_test(faults/stuck_job_explains_itself ONE_OF all_hosts PROGRAM stuck_job_explains_itself
           SETTINGS ORIEL_STALL_SECONDS=1 EXPECT "has waited" ledger)
