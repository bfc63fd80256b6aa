# `bench` builds its own programs. They are built here so that they stay free of warnings, and the
# tests check their data, never their speed.
add_executable(bench_limit limit.c)
oriel_mpi_program(rmabench SOURCES rmabench.c)
oriel_mpi_program(hashtable SOURCES hashtable.c)
oriel_mpi_program(costs SOURCES costs.c)
oriel_mpi_program(growth SOURCES growth.c)
oriel_mpi_program(transfers SOURCES transfers.c)
oriel_mpi_program(notifybench SOURCES notifybench.c)

if(ORIEL_HOSTS)
    list(GET ORIEL_HOSTS 0 host)
    oriel_mpi_test(bench.rmabench HOST ${host} PROGRAM rmabench LABELS bench
                   ARGS dynamic-malloc put-8 acc-patch pscw-put)
    oriel_mpi_test(bench.hashtable HOST ${host} PROGRAM hashtable LABELS bench
                   ARGS create-allocmem 2000)
    oriel_mpi_test(bench.costs HOST ${host} PROGRAM costs LABELS bench ARGS threads 2)
    oriel_mpi_test(bench.growth HOST ${host} PROGRAM growth LABELS bench ARGS datatype 10000)
    oriel_mpi_test(bench.notifybench HOST ${host} PROGRAM notifybench LABELS bench
                   ARGS 0.001 send flag notify intel)
endif()

find_package(Python3 REQUIRED)
add_test(NAME bench.present COMMAND Python3::Interpreter -B -m unittest test_present
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(bench.present PROPERTIES LABELS bench TIMEOUT 30)
