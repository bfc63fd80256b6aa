# What runs on a stock MPI runs under Oriel: bent rules, and the rest of MPI around windows.

add_library(oriel_auditor MODULE auditor.c)
set_target_properties(oriel_auditor PROPERTIES PREFIX "" OUTPUT_NAME auditor)
target_link_libraries(oriel_auditor PRIVATE oriel_headers Threads::Threads)
set(audited ORIEL_DEVICE=auditor:ucx "ORIEL_DEVICE_PATH=${CMAKE_CURRENT_BINARY_DIR}")

oriel_mpi_program(job_is_stopped NATIVE)
oriel_mpi_program(session_and_world NATIVE)
oriel_mpi_program(abort_hangs SOURCES job_is_stopped.c FLAGS -DHANGING_ABORT LINK -rdynamic)
oriel_mpi_program(spawned_fortran PLAIN SOURCES spawned_job.f90)

set(warnings "Rget .*request" "Put .*must match" "swap .*predefined" "swap .*only integer"
    "Accumulate .*MPI_BYTE" "sync .*a sync" "flush .*a flush" "fence .*a fence may"
    "lock .*a fence must" "free .*every lock" "detach .*attached")
list(TRANSFORM warnings PREPEND "^oriel.0.: warning: MPI_[A-Za-z_]*")
foreach(host IN LISTS all_hosts)
    oriel_test(dropin/habits HOSTS ${host} TIMEOUT 30 PROGRAM habits ARGS --drain
               SETTINGS ${audited} ONCE ${warnings})
    oriel_test(dropin/tool_interface HOSTS ${host} TIMEOUT 30 PROGRAM tool_interface)
    if(host STREQUAL ompi4) # which predates sessions
        continue()
    endif()
    oriel_test(dropin/stop.session HOSTS ${host} TIMEOUT 30 PROGRAM job_is_stopped ARGS session
               FAILS EXPECT "MPI_Put: MPI_ERR_RMA_RANGE" REJECT survived)
    # Without Oriel too, Intel MPI refuses MPI_Init after a session has begun, and MVAPICH crashes
    # if that session then ends first.
    set(orders WSsw WSws SWsw SWws)
    if(host STREQUAL impi)
        list(REMOVE_ITEM orders SWsw SWws)
    elseif(host STREQUAL mvapich)
        list(REMOVE_ITEM orders SWsw)
    endif()
    foreach(steps IN LISTS orders)
        oriel_test(dropin/session_and_world.${steps} HOSTS ${host} TIMEOUT 30
                   PROGRAM session_and_world ARGS ${steps})
    endforeach()
endforeach()

oriel_test(dropin/habits.n2x2 ONE_OF debian_hosts PROGRAM habits NODES 2)
oriel_test(dropin/habits.drain.n2x2 ONE_OF debian_hosts PROGRAM habits ARGS --drain NODES 2
           SETTINGS ${audited})
oriel_test(dropin/habits.handler ONE_OF debian_hosts PROGRAM habits ARGS --return --refused
           SETTINGS ${audited} REJECT "breaks a rule")
oriel_test(dropin/habits.lenient ONE_OF debian_hosts PROGRAM habits ARGS --return
           SETTINGS ORIEL_RULES=Lenient EXPECT "breaks a rule")
oriel_test(dropin/habits.strict ONE_OF debian_hosts PROGRAM habits ARGS sync_without_lock
           SETTINGS ORIEL_RULES=strict FAILS EXPECT "MPI_Win_sync: MPI_ERR_RMA_SYNC")
oriel_test(dropin/dangers_are_refused ONE_OF debian_hosts PROGRAM dangers_are_refused
           SETTINGS ORIEL_RULES=lenient ${audited})
oriel_test(dropin/refused_opening_keeps_the_fence ONE_OF debian_hosts
           PROGRAM refused_opening_keeps_the_fence SETTINGS ${audited} ORIEL_AUDITOR_FAULT=nocheck)
foreach(host IN LISTS debian_hosts)
    oriel_test(dropin/stop.device HOSTS ${host} TIMEOUT 30 PROGRAM job_is_stopped
               SETTINGS ${audited} ORIEL_AUDITOR_FAULT=stop FAILS ONCE "told to stop the job"
               REJECT survived)
endforeach()
oriel_test(dropin/stop.abort_hangs ONE_OF debian_hosts PROGRAM abort_hangs FAILS
           EXPECT "MPI_Put: MPI_ERR_RMA_RANGE" REJECT survived)

# Without Oriel too, Debian's MPICH cannot spawn, and MPI_Open_port fails in MPICH 5 and MVAPICH.
foreach(host IN LISTS ORIEL_HOSTS)
    if(host STREQUAL mpich4)
        continue()
    endif()
    set(ways one multiple)
    if(NOT host MATCHES "^(mpich5|mvapich)$")
        list(APPEND ways connect)
    endif()
    foreach(way IN LISTS ways)
        oriel_test(dropin/spawn.${way} HOSTS ${host} TIMEOUT 30 PROGRAM spawned_job ARGS ${way}
                   SETTINGS ORIEL_POOL_KEEP=3M)
    endforeach()
    oriel_test(dropin/spawn.fortran HOSTS ${host} TIMEOUT 30 PROGRAM spawned_fortran)
endforeach()

# The bindings again, with the one file that names Fortran's types compiled against the header of
# an Open MPI that was built without Fortran. Those types must then be known by their names.
if(ompi4 IN_LIST ORIEL_HOSTS AND ompi IN_LIST ORIEL_ABIS)
    oriel_mpi_headers(ompi4 headers)
    get_target_property(directory ${headers} INTERFACE_INCLUDE_DIRECTORIES)
    file(READ "${directory}/mpi.h" header)
    string(REGEX REPLACE "(#define OMPI_HAVE_FORTRAN_[A-Z0-9]+) 1" "\\1 0" header "${header}")
    set(tree "${CMAKE_CURRENT_BINARY_DIR}/no-fortran")
    file(GENERATE OUTPUT "${tree}/mpi.h" CONTENT "${header}")
    add_library(oriel_without_fortran MODULE "${PROJECT_SOURCE_DIR}/shim/bindings/host/predefined.c")
    set_target_properties(oriel_without_fortran PROPERTIES
        PREFIX "" OUTPUT_NAME bindings-ompi LIBRARY_OUTPUT_DIRECTORY "${tree}/oriel")
    target_compile_definitions(oriel_without_fortran PRIVATE ORIEL_ABI_OMPI)
    target_include_directories(oriel_without_fortran SYSTEM PRIVATE "${tree}" "${directory}")
    target_link_libraries(oriel_without_fortran PRIVATE
        "$<FILTER:$<TARGET_OBJECTS:oriel_bindings_ompi>,EXCLUDE,predefined>" oriel_neutral)
    add_custom_target(oriel_front_without_fortran ALL
        COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:oriel_front> "${tree}/")
    add_dependencies(oriel_without_fortran oriel_front)
    add_dependencies(oriel_front_without_fortran oriel_without_fortran)
    oriel_test(dropin/no_fortran HOSTS ompi4 TIMEOUT 30 PROGRAM fortran_mpif_h STOCK
               EXPECT "using .*no-fortran"
               SETTINGS "LD_PRELOAD=${tree}/liboriel.so" ORIEL_LOG=info
                        "ORIEL_DEVICE_PATH=${PROJECT_BINARY_DIR}/${ORIEL_DEVICES_DIR}")
endif()
