# What runs on a stock MPI runs under Oriel: misuses, and the rest of MPI around windows.

add_library(oriel_auditor MODULE auditor.c)
set_target_properties(oriel_auditor PROPERTIES PREFIX "" OUTPUT_NAME auditor)
target_link_libraries(oriel_auditor PRIVATE oriel_headers Threads::Threads)
set(audited ORIEL_DEVICE=auditor:ucx "ORIEL_DEVICE_PATH=${CMAKE_CURRENT_BINARY_DIR}")

oriel_mpi_program(job_is_stopped NATIVE)
oriel_mpi_program(session_and_world NATIVE)
oriel_mpi_program(abort_hangs SOURCES job_is_stopped.c FLAGS -DHANGING_ABORT LINK -rdynamic)
oriel_mpi_program(spawned_fortran PLAIN SOURCES spawned_job.f90)

foreach(host IN LISTS all_hosts)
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

# Each stock stack records which misuses it runs, and Oriel on that host must run the same. These
# crash or hang the stock stack, on windows of these flavors.
set(crashes_mpich4 replace_of_struct:ascd put_to_unlocked_rank:scd)
foreach(host mpich5 mvapich abi)
    set(crashes_${host} ${crashes_mpich4})
endforeach()
set(crashes_impi replace_of_struct:as sum_of_bytes:cd put_to_unlocked_rank:cd)
set(crashes_ompi4 swap_of_reals:a swap_of_derived:a)
foreach(host IN LISTS all_hosts)
    set(job HOSTS ${host} TIMEOUT 30 PROGRAM misuse)
    set(outcomes "${CMAKE_CURRENT_BINARY_DIR}/misuse.${host}")
    oriel_test(dropin/misuse.stock ${job} STOCK ARGS record "${outcomes}" ${crashes_${host}})
    oriel_test(dropin/misuse.like_stock ${job} ARGS compare "${outcomes}" SETTINGS ${audited})
    set_tests_properties(dropin/misuse.stock.${host} PROPERTIES FIXTURES_SETUP misuse.${host})
    set(comparisons dropin/misuse.like_stock.${host})
    if(host MATCHES "^(mpich5|ompi[45])$")
        oriel_test(dropin/misuse.like_stock.n4x2 ${job} RANKS 4 NODES 2 ARGS compare "${outcomes}")
        list(APPEND comparisons dropin/misuse.like_stock.n4x2.${host})
    endif()
    set_tests_properties(${comparisons} PROPERTIES FIXTURES_REQUIRED misuse.${host})
endforeach()

set(warnings "Rget .*request" "Put .*must match" "Accumulate .*the origin and" "accumulate .*result"
    "Accumulate .*unsigned" "Accumulate .*one predefined" "swap .*predefined" "swap .*only integer"
    "Accumulate .*MPI_BYTE" "sync .*a sync" "flush .*a flush" "flush .*only a rank"
    "fence .*a fence may" "lock .*a fence must" "free .*every epoch" "attach .*again"
    "detach .*only the base")
list(TRANSFORM warnings PREPEND "^oriel.0.: warning: MPI_[A-Za-z_]*")
set(job TIMEOUT 30 PROGRAM misuse)
oriel_test(dropin/misuse.fatal HOSTS ${debian_hosts} ${job} ARGS fatal SETTINGS ${audited}
           ONCE ${warnings})
oriel_test(dropin/misuse.fatal.n2x2 ONE_OF debian_hosts ${job} ARGS fatal NODES 2)
oriel_test(dropin/misuse.lenient ONE_OF debian_hosts ${job} ARGS return
           SETTINGS ORIEL_RULES=Lenient ONCE ${warnings})
oriel_test(dropin/misuse.strict HOSTS ${debian_hosts} ${job} ARGS fail
           SETTINGS ORIEL_RULES=strict ${audited} REJECT "breaks a rule")
oriel_test(dropin/misuse.strict_and_fatal ONE_OF debian_hosts ${job} ARGS fatal
           SETTINGS ORIEL_RULES=strict FAILS EXPECT "MPI_Rget: MPI_ERR_RMA_SYNC")
oriel_test(dropin/corrupting_misuse_fails ONE_OF debian_hosts PROGRAM corrupting_misuse_fails
           SETTINGS ORIEL_RULES=lenient ${audited})

foreach(route auto rkey message)
    foreach(nodes 1 2)
        set(job ONE_OF debian_hosts TIMEOUT 30 NODES ${nodes} SETTINGS ORIEL_ROUTE=${route})
        oriel_test(dropin/nested_attaches.${route}.n2x${nodes} ${job} PROGRAM nested_attaches)
        oriel_test(dropin/unattached_memory.${route}.n2x${nodes} ${job} ORIEL_RULES=lenient
                   PROGRAM unattached_memory ONCE "^oriel.0.: warning: .*must be attached")
    endforeach()
endforeach()

# Only Debian's hosts have C++ bindings and OpenCoarrays, which is linked with no symbols left.
oriel_mpi_program(cxx_exceptions PLAIN SOURCES cxx_exceptions.cpp)
oriel_test(dropin/cxx_exceptions HOSTS mpich4 ompi4 TIMEOUT 30 PROGRAM cxx_exceptions)
set(hosts mpich4 ompi4)
set(builds mpich openmpi)
foreach(host build IN ZIP_LISTS hosts builds)
    find_library(ORIEL_CAF_${build} libcaf_${build}.a PATH_SUFFIXES open-coarrays/${build}/lib)
    if(NOT ORIEL_CAF_${build})
        message(STATUS "OpenCoarrays for ${host} was not found, so it is not tested")
        continue()
    endif()
    oriel_mpi_program(coarrays_${build} PLAIN SOURCES coarray_components.f90 FLAGS -fcoarray=lib
                      LINK -s "${ORIEL_CAF_${build}}")
    set(job HOSTS ${host} TIMEOUT 30 PROGRAM coarrays_${build})
    oriel_test(dropin/coarray_components ${job} EXPECT ^ok)
    oriel_test(dropin/coarray_components.n2x2 ${job} NODES 2 EXPECT ^ok)
    oriel_test(dropin/coarray_components.strict ${job} SETTINGS ORIEL_RULES=strict
               FAILS EXPECT MPI_ERR_RMA_RANGE)
endforeach()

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
