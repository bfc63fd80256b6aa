# Notified access. One program holds every rule. It runs on each host, and the routes are shared out.
set(headers "-I${PROJECT_SOURCE_DIR}/shim/include")
set(library "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}")
set(with_oriel "-L${library}" "-Wl,-rpath,${library}" -loriel)
set(suite USES suite_support FLAGS ${suite_flags} ${headers})

oriel_mpi_program(notified SOURCES arrival.c counters.c crowd.c forms.c intel.c notified.c refusals.c
                  ${suite} LINK ${with_oriel})
oriel_mpi_program(one_message SOURCES one_message.c forms.c ${suite} LINK ${with_oriel})
oriel_mpi_program(paused_target SOURCES paused_target.c forms.c ${suite} LINK ${with_oriel})
oriel_mpi_program(built_for_intel SOURCES built_for_intel.c intel.c ${suite})
oriel_mpi_program(pipeline SOURCES pipeline.c FLAGS ${headers} LINK ${with_oriel})
foreach(binding use_mpi use_mpi_f08)
    string(TOUPPER ${binding} macro)
    oriel_mpi_program(notified_${binding} SOURCES notified.F90 FLAGS -D${macro} ${headers}
                      LINK ${with_oriel})
endforeach()

function(notify_test name hosts program)
    foreach(host IN LISTS hosts)
        oriel_mpi_test(notify/${name}.${host} HOST ${host} PROGRAM ${program} ${ARGN} LABELS notify)
        add_dependencies(mpi.${program}.${host} oriel_front)
    endforeach()
endfunction()

function(notify_test_in_turn name pool program)
    suite_take_turn(${pool} hosts)
    notify_test(${name} "${hosts}" ${program} ${ARGN})
endfunction()

notify_test(auto.n2x1 "${all_hosts}" notified ARGS --threads)
notify_test_in_turn(auto.n4x2 multi_node_hosts notified RANKS 4 NODES 2 ARGS --threads)
foreach(route rkey message)
    notify_test_in_turn(${route}.n3x1 all_hosts notified RANKS 3 SETTINGS ORIEL_ROUTE=${route})
    notify_test_in_turn(${route}.n2x2 all_hosts notified NODES 2 ARGS --threads
                        SETTINGS ORIEL_ROUTE=${route})
endforeach()
notify_test_in_turn(no-agent pmix_hosts notified NODES 2 SETTINGS ORIEL_AGENT=off)
notify_test_in_turn(one-message debian_hosts one_message NODES 2)
# Large socket buffers let the most messages be under way at once.
notify_test_in_turn(paused-target.n2x2 multi_node_hosts paused_target NODES 2
                    CONDITIONS --socket-buffers 16384)
notify_test_in_turn(paused-target.n2x1 debian_hosts paused_target)

# The manual's example, which is linked to Oriel and so needs no launcher.
list(GET ORIEL_HOSTS 0 host)
notify_test(pipeline ${host} pipeline STOCK RANKS 3 EXPECT "^ok$")
notify_test(report ${host} pipeline OPTIONS --report
            EXPECT "MPIX_Put_notify +200 " "MPIX_Win_get_notify_value")
notify_test(host-device ${host} pipeline SETTINGS ORIEL_DEVICE=host FAILS
            EXPECT "MPIX_Win_set_num_notify: .*ORIEL_DEVICE=host")
add_test(NAME notify/manual-has-the-example
         COMMAND sh -c "sed -n '/^```c$/,/^```$/p' \"$0\" | sed '1d;$d' | diff - \"$1\""
                 "${PROJECT_SOURCE_DIR}/docs/notify.md" "${CMAKE_CURRENT_SOURCE_DIR}/pipeline.c")
set_tests_properties(notify/manual-has-the-example PROPERTIES LABELS notify TIMEOUT 30)
if(mpich4 IN_LIST ORIEL_HOSTS AND NOT ORIEL_SANITIZE)
    add_test(NAME notify/installed.mpich4
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/installed" "${PROJECT_BINARY_DIR}" mpich4 mpicc.mpich)
    set_tests_properties(notify/installed.mpich4 PROPERTIES LABELS notify TIMEOUT 720
                         RESOURCE_LOCK mpihost)
endif()

# A device without notified access, alone and beneath the profile layer.
add_library(notify_solo MODULE ../install/device/solo.c)
target_link_libraries(notify_solo PRIVATE oriel_headers)
set_target_properties(notify_solo PROPERTIES PREFIX "" OUTPUT_NAME solo)
foreach(device solo profile:solo)
    notify_test(device-lacks-it.${device} ${host} pipeline RANKS 1 FAILS
                SETTINGS ORIEL_DEVICE=${device} "ORIEL_DEVICE_PATH=${CMAKE_CURRENT_BINARY_DIR}"
                EXPECT "MPIX_Win_set_num_notify: MPI_ERR_UNSUPPORTED_OPERATION: .*no notified access")
endforeach()

foreach(binding use_mpi use_mpi_f08)
    notify_test(fortran-${binding} "${debian_hosts}" notified_${binding} EXPECT "^ok$")
endforeach()

if(impi IN_LIST ORIEL_HOSTS)
    notify_test(intel-binary impi built_for_intel)
    notify_test(intel-binary.stock impi built_for_intel STOCK)
endif()

foreach(host IN LISTS debian_hosts)
    oriel_mpi_binary(notified ${host} unused)
    add_dependencies(mpi.notified.${host} oriel_front)
    add_dependencies(oriel_verbs_tests mpi.notified.${host})
endforeach()
