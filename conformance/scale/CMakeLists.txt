# The bounds on messages, endpoints and state per peer, at sizes that a test can afford.
# Only Open MPI yields the core when ranks outnumber cores, so the larger jobs use it.
oriel_mpi_program(footprint SOURCES footprint.c USES hosts-support)
oriel_mpi_program(strangers SOURCES strangers.c USES hosts-support)
oriel_mpi_program(stopped_bystanders SOURCES stopped_bystanders.c USES hosts-support)
oriel_mpi_program(separate_shm SOURCES separate_shm.c USES hosts-support LINK -rdynamic)
oriel_mpi_program(ended_jobs SOURCES ended_jobs.c USES hosts-support)

if(ompi4 IN_LIST ORIEL_HOSTS)
    set(job HOST ompi4 PROGRAM footprint LABELS scale)
    oriel_mpi_test(scale.12-ranks ${job} RANKS 12 TIMEOUT 120)
    oriel_mpi_test(scale.12-ranks.four-nodes ${job} RANKS 12 NODES 4 TIMEOUT 120)
    oriel_mpi_test(scale.strangers HOST ompi4 PROGRAM strangers LABELS scale
                   RANKS 11 NODES 4 TIMEOUT 120)
    oriel_mpi_test(scale.stopped-bystanders HOST ompi4 PROGRAM stopped_bystanders LABELS scale
                   RANKS 10 NODES 2 TIMEOUT 30)
    set(shm HOST ompi4 PROGRAM separate_shm LABELS scale RANKS 5)
    oriel_mpi_test(scale.shm-refused.two-nodes ${shm} ARGS refused NODES 2)
    oriel_mpi_test(scale.shm-split ${shm} ARGS split)
    oriel_mpi_test(scale.shm-split.two-nodes ${shm} ARGS split NODES 2)
    if(ORIEL_MATRIX STREQUAL full)
        # A rank that ran out of segments would say that the mapped route was refused.
        oriel_mpi_test(scale.128-ranks ${job} RANKS 128 TIMEOUT 600 REJECT "mapped route")
    endif()
endif()
# Wire-up without PMIx. MPICH 4.0's own MPI_Finalize can hang on three nodes.
if(mpich5 IN_LIST ORIEL_HOSTS)
    oriel_mpi_test(scale.mpich5.three-nodes HOST mpich5 PROGRAM footprint LABELS scale
                   RANKS 3 NODES 3 TIMEOUT 120)
endif()

# Without Oriel too, Open MPI 4.1 can hang in a spawn that follows the end of another job.
set(spawners ompi4 ompi5 mpich5)
set(spawns 1 2 3)
foreach(host jobs IN ZIP_LISTS spawners spawns)
    if(host IN_LIST ORIEL_HOSTS)
        set(job HOST ${host} PROGRAM ended_jobs ARGS ${jobs} LABELS scale RANKS 1)
        oriel_mpi_test(scale.ended-jobs.${host} ${job})
        oriel_mpi_test(scale.ended-jobs.tcp.${host} ${job} REJECT "UCX +ERROR"
                       SETTINGS ORIEL_ROUTE=rkey UCX_TLS=tcp,self)
    endif()
endforeach()

set(library "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}")
oriel_mpi_program(many_requests SOURCES many_requests.c USES hosts-support
                  FLAGS "-I${PROJECT_SOURCE_DIR}/shim/include"
                  LINK "-L${library}" "-Wl,-rpath,${library}" -loriel)
oriel_mpi_program(large_thread_local_data SOURCES large_thread_local_data.c USES hosts-support)
foreach(host IN LISTS ORIEL_HOSTS)
    set(job HOST ${host} PROGRAM many_requests LABELS scale TIMEOUT 30)
    oriel_mpi_test(scale.requests.waited.${host} ${job} ARGS waited RANKS 1)
    oriel_mpi_test(scale.requests.freed.${host} ${job} ARGS freed SETTINGS ORIEL_ROUTE=message)
    add_dependencies(mpi.many_requests.${host} oriel_front)
    if(host MATCHES "^mpich")
        oriel_mpi_test(scale.thread-local-data.${host} HOST ${host} PROGRAM large_thread_local_data
                       LABELS scale TIMEOUT 30 SETTINGS ORIEL_ROUTE=message)
    endif()
endforeach()
