# Tests of the benchmarks and the survey. Those build their own programs, which are built here too
# so that they stay free of warnings. The tests check their data, never their speed.
set(bench "${conformance_dir}/bench")
add_executable(bench_limit "${bench}/limit.c")
oriel_test(bench/present TIMEOUT 30
           SCRIPT env -C "${bench}" "${Python3_EXECUTABLE}" -B -m unittest test_present)
oriel_test(bench/runs TIMEOUT 30
           SCRIPT env -C "${bench}" "${Python3_EXECUTABLE}" -B -m unittest test_runs)
if(NOT ORIEL_HOSTS)
    return()
endif()

list(GET ORIEL_HOSTS 0 host)
foreach(name costs groupbench growth hashtable memory_costs notifybench rmabench stencil transfers)
    oriel_mpi_program(${name} PLAIN SOURCES "${bench}/${name}.c")
    oriel_mpi_binary(${name} ${host} unused)
endforeach()
oriel_test(bench/rmabench HOSTS ${host} PROGRAM rmabench
           ARGS dynamic-malloc put-8 acc-patch pscw-put allocate get-64k get-gather acc-scatter
                put-structs put-column
           EXPECT "^dynamic-malloc.pscw-put.[0-9]" "^allocate.put-column.[0-9]")
oriel_test(bench/groupbench HOSTS ${host} PROGRAM groupbench RANKS 4 ARGS allocate
           EXPECT "^allocate.alltoall-fence.[0-9]")
oriel_test(bench/hashtable HOSTS ${host} PROGRAM hashtable ARGS create-allocmem 2000)
oriel_test(bench/stencil HOSTS ${host} PROGRAM stencil ARGS 300 50 OPTIONS --check
           EXPECT "^seconds" "found nothing wrong")
oriel_test(bench/costs HOSTS ${host} PROGRAM costs ARGS threads 2)
oriel_test(bench/growth HOSTS ${host} PROGRAM growth ARGS datatype 10000)
oriel_test(bench/notifybench HOSTS ${host} PROGRAM notifybench ARGS 0.001 send flag notify intel)

oriel_mpi_program(survey_site PLAIN SOURCES "${conformance_dir}/survey/site.c")
oriel_mpi_binary(survey_site ${host} unused)
if(mpich4 IN_LIST ORIEL_HOSTS)
    # The survey's timeout must not include a wait for another job's turn.
    oriel_test(survey/run.mpich4 TIMEOUT 180 LABELS mpi mpich4
               SCRIPT "${CMAKE_CURRENT_SOURCE_DIR}/check_survey" mpicc.mpich "${ORIEL_LAUNCHER}"
                      "${CMAKE_CURRENT_BINARY_DIR}/survey" "${ORIEL_MPIHOST}" run mpich4 --no-lock
                      -n 2)
endif()
