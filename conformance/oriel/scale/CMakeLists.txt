# The bounds on messages, endpoints and state per peer, at sizes that a test can afford.
oriel_mpi_program(footprint SOURCES "${conformance_dir}/scale/footprint.c")
oriel_mpi_program(many_requests WITH_ORIEL)
oriel_mpi_program(separate_shm LINK -rdynamic)

# Only Open MPI yields the core when ranks outnumber cores, so the larger jobs use it.
set(job HOSTS ompi4 PROGRAM footprint)
oriel_test(scale/footprint.n12x1 ${job} RANKS 12 TIMEOUT 120)
oriel_test(scale/footprint.n12x4 ${job} RANKS 12 NODES 4 TIMEOUT 120)
oriel_test(scale/strangers HOSTS ompi4 PROGRAM strangers RANKS 11 NODES 4 TIMEOUT 120)
oriel_test(scale/stopped-bystanders HOSTS ompi4 PROGRAM stopped_bystanders RANKS 10 NODES 2
           TIMEOUT 30)
set(shm HOSTS ompi4 PROGRAM separate_shm RANKS 5)
oriel_test(scale/shm-refused.n5x2 ${shm} ARGS refused NODES 2)
oriel_test(scale/shm-split.n5x1 ${shm} ARGS split)
oriel_test(scale/shm-split.n5x2 ${shm} ARGS split NODES 2)
if(ORIEL_MATRIX STREQUAL full)
    # A rank that ran out of segments would say that the mapped route was refused.
    oriel_test(scale/footprint.n128x1 ${job} RANKS 128 TIMEOUT 600 REJECT "mapped route")
endif()
# Wire-up without PMIx. MPICH 4.0's own MPI_Finalize can hang on three nodes.
oriel_test(scale/footprint.n3x3 HOSTS mpich5 PROGRAM footprint RANKS 3 NODES 3 TIMEOUT 120)

# Without Oriel too, Open MPI 4.1 can hang in a spawn that follows the end of another job.
set(spawners ompi4 ompi5 mpich5)
set(spawns 1 2 3)
foreach(host jobs IN ZIP_LISTS spawners spawns)
    set(job HOSTS ${host} PROGRAM ended_jobs ARGS ${jobs} RANKS 1)
    oriel_test(scale/ended-jobs ${job})
    oriel_test(scale/ended-jobs.tcp ${job} REJECT "UCX +ERROR"
               SETTINGS ORIEL_ROUTE=rkey UCX_TLS=tcp,self)
endforeach()

set(job HOSTS ${ORIEL_HOSTS} PROGRAM many_requests TIMEOUT 30)
oriel_test(scale/requests.waited ${job} ARGS waited RANKS 1)
oriel_test(scale/requests.freed ${job} ARGS freed SETTINGS ORIEL_ROUTE=message)
oriel_mpi_program(large_thread_local_data) # ../check runs it too, on any host
oriel_test(scale/thread-local-data HOSTS mpich4 mpich5 PROGRAM large_thread_local_data TIMEOUT 30
           SETTINGS ORIEL_ROUTE=message)
