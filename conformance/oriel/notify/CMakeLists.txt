# Notified access. One program holds every rule. It runs on each host, and they share the routes.
oriel_mpi_program(notified WITH_ORIEL
                  SOURCES arrival.c counters.c crowd.c forms.c intel.c notified.c refusals.c)
oriel_mpi_program(one_message WITH_ORIEL SOURCES one_message.c forms.c)
oriel_mpi_program(paused_target WITH_ORIEL SOURCES paused_target.c forms.c)
oriel_mpi_program(built_for_intel SOURCES built_for_intel.c intel.c
                  FLAGS "-I${PROJECT_SOURCE_DIR}/shim/include")
oriel_mpi_program(pipeline PLAIN WITH_ORIEL)
foreach(binding use_mpi use_mpi_f08)
    string(TOUPPER ${binding} macro)
    oriel_mpi_program(notified_${binding} PLAIN WITH_ORIEL SOURCES notified.F90 FLAGS -D${macro})
endforeach()

oriel_test(notify/auto.n2x1 HOSTS ${all_hosts} PROGRAM notified ARGS --threads)
oriel_test(notify/auto.n4x2 ONE_OF multi_node_hosts PROGRAM notified RANKS 4 NODES 2 ARGS --threads)
foreach(route rkey message)
    oriel_test(notify/${route}.n3x1 ONE_OF all_hosts PROGRAM notified RANKS 3
               SETTINGS ORIEL_ROUTE=${route})
    oriel_test(notify/${route}.n2x2 ONE_OF all_hosts PROGRAM notified NODES 2 ARGS --threads
               SETTINGS ORIEL_ROUTE=${route})
endforeach()
oriel_test(notify/no-agent ONE_OF pmix_hosts PROGRAM notified NODES 2 SETTINGS ORIEL_AGENT=off)
oriel_test(notify/one-message ONE_OF debian_hosts PROGRAM one_message NODES 2)
# Large socket buffers let the most messages be under way at once.
oriel_test(notify/paused-target.n2x2 ONE_OF multi_node_hosts PROGRAM paused_target NODES 2
           CONDITIONS --socket-buffers 16384)
oriel_test(notify/paused-target.n2x1 ONE_OF debian_hosts PROGRAM paused_target)

# The manual's example, which is linked to Oriel and so needs no launcher.
list(GET ORIEL_HOSTS 0 host)
oriel_test(notify/pipeline HOSTS ${host} PROGRAM pipeline STOCK RANKS 3 EXPECT "^ok$")
oriel_test(notify/report HOSTS ${host} PROGRAM pipeline OPTIONS --report
           EXPECT "MPIX_Put_notify +200 " "MPIX_Win_get_notify_value")
oriel_test(notify/host-device HOSTS ${host} PROGRAM pipeline SETTINGS ORIEL_DEVICE=host FAILS
           EXPECT "MPIX_Win_set_num_notify: .*ORIEL_DEVICE=host")
oriel_test(notify/manual-has-the-example TIMEOUT 30
           SCRIPT sh -c [[sed -n '/^```c$/,/^```$/p' "$0" | sed -e 1d -e '$d' | diff - "$1"]]
                  "${PROJECT_SOURCE_DIR}/docs/notify.md" "${CMAKE_CURRENT_SOURCE_DIR}/pipeline.c")
if(mpich4 IN_LIST ORIEL_HOSTS AND NOT ORIEL_SANITIZE)
    oriel_test(notify/installed.mpich4 TIMEOUT 720
               SCRIPT "${CMAKE_CURRENT_SOURCE_DIR}/installed" "${PROJECT_BINARY_DIR}" mpich4
                      mpicc.mpich)
endif()

# A device without notified access, alone and beneath the profile layer.
add_library(notify_solo MODULE "${PROJECT_SOURCE_DIR}/plugin/example/solo.c")
target_link_libraries(notify_solo PRIVATE oriel_headers)
set_target_properties(notify_solo PROPERTIES PREFIX "" OUTPUT_NAME solo)
foreach(device solo profile:solo)
    oriel_test(notify/device-lacks-it.${device} HOSTS ${host} PROGRAM pipeline RANKS 1 FAILS
               SETTINGS ORIEL_DEVICE=${device} "ORIEL_DEVICE_PATH=${CMAKE_CURRENT_BINARY_DIR}"
               EXPECT "MPIX_Win_set_num_notify: MPI_ERR_UNSUPPORTED_OPERATION: .*no notified access")
endforeach()

foreach(binding use_mpi use_mpi_f08)
    oriel_test(notify/fortran-${binding} HOSTS ${debian_hosts} PROGRAM notified_${binding}
               EXPECT "^ok$")
endforeach()

oriel_test(notify/intel-binary HOSTS impi PROGRAM built_for_intel)
oriel_test(notify/intel-binary.stock HOSTS impi PROGRAM built_for_intel STOCK)
