# The target oriel_verbs_tests: all that ci/verbs runs. CTest runs none of it, for it has no verbs.
add_custom_target(oriel_verbs_tests)
add_dependencies(oriel_verbs_tests oriel_front oriel_launcher oriel_ucx oriel_profile)

file(GLOB verbs_programs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_LIST_DIR}"
     "${CMAKE_CURRENT_LIST_DIR}/*.c")
list(TRANSFORM verbs_programs REPLACE "\\.c$" "")
foreach(name IN LISTS verbs_programs)
    suite_program(verbs/${name})
endforeach()

foreach(host mpich4 ompi4)
    if(NOT host IN_LIST ORIEL_HOSTS)
        continue()
    endif()
    suite_sweep_binary(${host} unused)
    foreach(name IN LISTS verbs_programs ITEMS sweep random_model)
        oriel_mpi_binary(${name} ${host} unused)
        add_dependencies(oriel_verbs_tests mpi.${name}.${host})
    endforeach()
endforeach()

# The other check that is meant for RDMA networks. Its test needs none.
include("${CMAKE_CURRENT_LIST_DIR}/../survey/Survey.cmake")
