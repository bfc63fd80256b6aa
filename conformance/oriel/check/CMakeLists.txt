# oriel --check: faults with right twins, right programs that draw no report, and the reports' form.
set(groups conflict buffer epoch flag message collective pthread openmp assertion)
list(TRANSFORM groups APPEND _twins.c OUTPUT_VARIABLE sources)
# Optimised code has its lines elsewhere.
oriel_mpi_program(twins PLAIN WITH_ORIEL SOURCES twins.c ${sources} FLAGS -g -O0 -fopenmp
                  LINK -fopenmp)
oriel_mpi_program(fortran_twins PLAIN SOURCES fortran_twins.f90 FLAGS -g -O0)
oriel_mpi_program(right_ways FLAGS -O3)
oriel_mpi_program(endings PLAIN FLAGS -g -O0)

# ../product runs it too.
list(GET debian_hosts 0 host)
oriel_mpi_binary(endings ${host} unused)

set(judged OPTIONS --check WRAPPER "${CMAKE_CURRENT_SOURCE_DIR}/judge")
set(twins ${judged} PROGRAM twins RANKS 3 TIMEOUT 120)
set(all ORIEL_CHECK_WATCH=all)
oriel_test(check/twins.n3x1 HOSTS ${all_hosts} ${twins} ARGS TWIN SETTINGS ${all})
oriel_test(check/twins.n3x2 ONE_OF multi_node_hosts ${twins} NODES 2 ARGS TWIN SETTINGS ${all})
# A short program is watched in full by default too.
oriel_test(check/twins.sampled ONE_OF debian_hosts ${twins} ARGS TWIN epoch)
find_library(ORIEL_LIBOMP libomp.so.5)
if(ORIEL_LIBOMP)
    oriel_test(check/twins.libomp ONE_OF debian_hosts ${twins} ARGS TWIN openmp
               SETTINGS ${all} LD_PRELOAD=${ORIEL_LIBOMP})
endif()
oriel_test(check/fortran HOSTS ${ORIEL_HOSTS} ${judged} PROGRAM fortran_twins ARGS TWIN fortran)
foreach(host IN LISTS ORIEL_HOSTS)
    oriel_ask_mpihost(python python ${host})
    if(python)
        oriel_test(check/python HOSTS ${host} ${judged} ARGS TWIN python
                   COMMAND "${python}" -m mpi4py "${CMAKE_CURRENT_SOURCE_DIR}/python_twins.py")
    endif()
endforeach()

set(clean OPTIONS --check ONCE "^oriel --check found nothing wrong" REJECT "data race")
oriel_test(check/unharmed HOSTS ${all_hosts} PROGRAM unharmed ${clean} SETTINGS ${all} TIMEOUT 120)
oriel_test(check/unharmed.n2x2 ONE_OF multi_node_hosts PROGRAM unharmed NODES 2 ${clean}
           SETTINGS ${all} TIMEOUT 120)
# UCX takes locks from inside malloc, and has threads of its own.
oriel_test(check/host-ucx HOSTS ompi4 PROGRAM host_ucx ${clean}
           SETTINGS OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any)
oriel_test(check/thread-local-data ONE_OF debian_hosts PROGRAM large_thread_local_data
           OPTIONS --check FAILS EXPECT "^oriel --check found [0-9] race") # it polls by plain loads
# The device asks the kernel whether such memory can be reached.
oriel_test(check/unattached ONE_OF debian_hosts PROGRAM unattached_memory ${clean}
           SETTINGS ORIEL_RULES=lenient)
oriel_test(check/valgrind HOSTS mpich4 ${clean} EXPECT "were not watched"
           COMMAND valgrind -q --tool=none ${PROJECT_BINARY_DIR}/conformance/bin/mpich4/app ring)
oriel_test(check/right-ways HOSTS ${all_hosts} PROGRAM right_ways ${clean} SETTINGS ${all})

# Four rules race on purpose: three poll for a put by plain loads, and one streams puts to one place.
set(right_rules ${rules})
list(FILTER right_rules EXCLUDE REGEX
     "local_flush_sends_the_put|unflushed_put_leaves|progress_while_target_computes|take_turns")
set(sweep PROGRAM sweep ARGS --threads ${right_rules} TIMEOUT 300 ${clean})
oriel_test(check/sweep.n2x1 ONE_OF debian_hosts ${sweep})
oriel_test(check/sweep.n3x2 ONE_OF multi_node_hosts ${sweep} RANKS 3 NODES 2)
oriel_test(check/notified ONE_OF debian_hosts PROGRAM notified ARGS --threads TIMEOUT 300 ${clean})

set(seed 100)
foreach(nodes 1 2)
    math(EXPR seed "${seed} + 1")
    set(random PROGRAM random_model RANKS 3 NODES ${nodes} ONE_OF multi_node_hosts TIMEOUT 180)
    set(words --seed ${seed} --operations 5000 --refusals --transactions --notified)
    oriel_test(check/random.n3x${nodes} ${random} ARGS ${words} ${clean})
    oriel_test(check/planted.n3x${nodes} ${random} ARGS ${words} --race OPTIONS --check FAILS
               ONCE "^data race" "^oriel --check found 1 race " "^ok$"
               EXPECT "rank .*, at .* in plant_first" "rank .*, at .* in plant_second")
endforeach()

set(endings PROGRAM endings ONE_OF debian_hosts)
oriel_test(check/contents ${endings} ARGS changed OPTIONS --check SETTINGS "ORIEL_CHECK_WATCH= Off"
           FAILS ONCE "^oriel --check found 2 races" "not watched, because ORIEL_CHECK_WATCH is off"
           EXPECT "MPI_Put reads them, as its buffer, at .*endings.c" "something changed them")
oriel_test(check/never-freed ${endings} ARGS leaks OPTIONS --check REJECT "data race"
           ONCE "^never freed" "^never freed: window \"left\"" "found 1 place where")
oriel_test(check/large-window ${endings} ARGS large OPTIONS --check FAILS
           ONCE "^data race" "loads and stores were sampled" EXPECT "a load reads them")
oriel_test(check/unfinalized ${endings} ARGS unfinalized OPTIONS --check FAILS
           ONCE "^data race" EXPECT "no summary")
oriel_test(check/with-report ${endings} ARGS named OPTIONS --check --report FAILS
           ONCE "^data race on bytes 8 to 11" "^oriel --check found 1 race")
oriel_test(check/bounded ${endings} ARGS long OPTIONS --check TIMEOUT 300
           EXPECT "nothing wrong" "grew by [0-9] MiB" REJECT "grew by [0-9]{2,} MiB")
oriel_test(check/needs-launcher ${endings} STOCK FAILS EXPECT "needs the launcher.*--check"
           SETTINGS ORIEL_DEVICE=check:ucx
                    LD_PRELOAD=${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}/liboriel.so)
