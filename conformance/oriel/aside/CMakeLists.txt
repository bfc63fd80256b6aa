# Stepping aside: where Oriel cannot serve a job or a window, the host does, and one line says why.

add_library(oriel_decliner MODULE decliner.c)
set_target_properties(oriel_decliner PROPERTIES PREFIX "" OUTPUT_NAME ucx)
target_compile_definitions(oriel_decliner PRIVATE REAL_DEVICE="$<TARGET_FILE:oriel_ucx>")
target_link_libraries(oriel_decliner PRIVATE oriel_headers ${CMAKE_DL_LIBS})
set(declining TIMEOUT 30 SETTINGS "ORIEL_DEVICE_PATH=${CMAKE_CURRENT_BINARY_DIR}")
set(told_once ONCE "steps aside.*asked for it")

oriel_mpi_program(looked_up PLAIN)
oriel_mpi_program(both_kinds_fortran PLAIN SOURCES both_kinds.f90)
oriel_test(aside/window HOSTS ${all_hosts} PROGRAM both_kinds ${declining} ${told_once})
oriel_test(aside/window.n2x2 HOSTS ompi5 mpich5 PROGRAM both_kinds NODES 2 ${declining}
           EXPECT "steps aside")
oriel_test(aside/window.fortran HOSTS ${debian_hosts} PROGRAM both_kinds_fortran ${declining}
           ${told_once})
oriel_test(aside/window.named ONE_OF debian_hosts PROGRAM both_kinds ARGS named
           OPTIONS --device ucx ${declining} REJECT "steps aside")
oriel_test(aside/window.report ONE_OF debian_hosts PROGRAM both_kinds ${declining}
           OPTIONS --report-json /dev/stdout
           ONCE "stepped aside for 4 windows" "^The reason: .*asked for it"
                [["stepped_aside": ."windows": 4, "reason": "the ..test.. asked for it"]])
# Only Intel MPI has notified access of its own.
oriel_test(aside/window.notify HOSTS impi PROGRAM built_for_intel ${declining} DECLINE_ALL=1
           ${told_once})
oriel_test(aside/window.notify HOSTS ompi4 PROGRAM pipeline ${declining} DECLINE_ALL=1 FAILS
           EXPECT "MPIX_Win_set_num_notify: MPI_ERR_UNSUPPORTED_OPERATION: the host serves")
oriel_test(aside/info SCRIPT "${ORIEL_LAUNCHER}" --info EXPECT "^Stepping aside" "for a window")
oriel_test(aside/info.named SCRIPT "${ORIEL_LAUNCHER}" --report --device ucx --info
           EXPECT "never +a device is named")

# An installation of liboriel.so alone, which lacks the bindings for every ABI.
set(bare "${CMAKE_CURRENT_BINARY_DIR}/no-bindings")
add_custom_target(oriel_front_without_bindings ALL
    COMMAND ${CMAKE_COMMAND} -E make_directory "${bare}"
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:oriel_front> "${bare}/")
set(unbuilt STOCK TIMEOUT 30 SETTINGS "LD_PRELOAD=${bare}/liboriel.so"
    ONCE "^oriel" "steps aside.*was not built")
oriel_test(aside/job HOSTS ${debian_hosts} PROGRAM app ARGS ring ${unbuilt} "app: ok")

oriel_test(aside/looked_up ONE_OF debian_hosts PROGRAM looked_up TIMEOUT 30 OPTIONS --report
           ONCE "no report.*ctypes")
oriel_test(aside/looked_up.finalized ONE_OF debian_hosts PROGRAM looked_up ARGS finalize TIMEOUT 30
           OPTIONS --report ONCE "no one-sided call" "ctypes")

foreach(host IN LISTS ORIEL_HOSTS)
    oriel_ask_mpihost(python python ${host})
    if(python)
        set(script "${python}" -m mpi4py "${CMAKE_CURRENT_SOURCE_DIR}/both_kinds.py")
        oriel_test(aside/window.python HOSTS ${host} COMMAND ${script} ${declining} ${told_once})
        oriel_test(aside/job.python HOSTS ${host} COMMAND ${script} ${unbuilt})
    endif()
endforeach()
