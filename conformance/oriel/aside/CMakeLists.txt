# Stepping aside: where Oriel cannot serve a job or a window, the host does, and one line says why.

add_library(oriel_decliner MODULE decliner.c)
set_target_properties(oriel_decliner PROPERTIES PREFIX "" OUTPUT_NAME ucx)
target_compile_definitions(oriel_decliner PRIVATE REAL_DEVICE="$<TARGET_FILE:oriel_ucx>")
target_link_libraries(oriel_decliner PRIVATE oriel_headers ${CMAKE_DL_LIBS})
set(declining TIMEOUT 30 SETTINGS "ORIEL_DEVICE_PATH=${CMAKE_CURRENT_BINARY_DIR}")
set(told_once ONCE "steps aside.*asked for it")

oriel_mpi_program(both_kinds_fortran PLAIN SOURCES both_kinds.f90)
oriel_test(aside/window HOSTS ${all_hosts} PROGRAM both_kinds ${declining} ${told_once})
oriel_test(aside/window.n2x2 HOSTS ompi5 mpich5 PROGRAM both_kinds NODES 2 ${declining}
           EXPECT "steps aside")
oriel_test(aside/window.fortran HOSTS ${debian_hosts} PROGRAM both_kinds_fortran ${declining}
           ${told_once})
oriel_test(aside/window.named ONE_OF debian_hosts PROGRAM both_kinds ARGS named
           OPTIONS --device ucx ${declining} REJECT "steps aside")
foreach(host IN LISTS ORIEL_HOSTS)
    oriel_ask_mpihost(python python ${host})
    if(python)
        oriel_test(aside/window.python HOSTS ${host} ${declining} ${told_once}
                   COMMAND "${python}" -m mpi4py "${CMAKE_CURRENT_SOURCE_DIR}/both_kinds.py")
    endif()
endforeach()
