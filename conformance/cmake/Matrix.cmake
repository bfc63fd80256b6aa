# Which of the suite's programs run on which hosts, routes, nodes and ranks. The default matrix
# shares the combinations out among the hosts; ORIEL_MATRIX=full gives each host all of them.
set(all_hosts ${ORIEL_HOSTS} ${ORIEL_ABI_HOST})
set(debian_hosts ${ORIEL_HOSTS})
list(FILTER debian_hosts INCLUDE REGEX "^(mpich4|ompi4)$")
if(NOT debian_hosts)
    set(debian_hosts ${ORIEL_HOSTS})
endif()
set(pmix_hosts ${ORIEL_HOSTS})
list(FILTER pmix_hosts INCLUDE REGEX "^ompi")
set(hydra_hosts ${ORIEL_HOSTS})
list(FILTER hydra_hosts EXCLUDE REGEX "^ompi")
# Across nodes, MPICH 4.0's own MPI_Finalize often hangs when ranks share a core, with or without
# windows. So it runs there with two ranks only.
set(multi_node_hosts ${all_hosts})
list(REMOVE_ITEM multi_node_hosts mpich4)

# Sets `out` to the next host in the list named `pool`, or in the full matrix to all of them.
function(suite_take_turn pool out)
    get_property(turn GLOBAL PROPERTY suite_turn_${pool})
    math(EXPR turn "0${turn} + 1")
    set_property(GLOBAL PROPERTY suite_turn_${pool} ${turn})
    set(chosen ${${pool}})
    if(ORIEL_MATRIX STREQUAL full AND pool STREQUAL debian_hosts)
        set(chosen ${all_hosts})
    elseif(ORIEL_MATRIX STREQUAL default AND chosen)
        list(LENGTH chosen count)
        math(EXPR index "${turn} % ${count}")
        list(GET chosen ${index} chosen)
    endif()
    set(${out} ${chosen} PARENT_SCOPE)
endfunction()

# suite_test(NAME POOL oriel_mpi_test-argument...) adds NAME.HOST for the pool's next host.
function(suite_test name pool)
    suite_take_turn(${pool} hosts)
    string(REGEX MATCH "^[a-z]+" group ${name})
    foreach(host IN LISTS hosts)
        oriel_mpi_test(${name}.${host} HOST ${host} ${ARGN} LABELS ${group})
    endforeach()
endfunction()

# Runs every rule in one job. Words after `nodes` go to oriel_mpi_test.
function(suite_sweep variant hosts ranks nodes)
    foreach(host IN LISTS hosts)
        suite_sweep_binary(${host} sweep)
        oriel_mpi_test(sweep/${variant}.n${ranks}x${nodes}.${host} HOST ${host} COMMAND "${sweep}"
                       RANKS ${ranks} NODES ${nodes} TIMEOUT 120 ${ARGN} LABELS sweep)
    endforeach()
endfunction()

function(suite_sweep_in_turn variant pool)
    suite_take_turn(${pool} hosts)
    suite_sweep(${variant} "${hosts}" ${ARGN})
endfunction()

# Each rule as a program of its own. Those named here check nothing with fewer than three ranks.
set(rules_for_three writer_gets_in_among_slow_readers waiting_writer_does_not_stall_readers)
foreach(rule IN LISTS rules)
    get_filename_component(name ${rule} NAME)
    set(ranks 2)
    if(name IN_LIST rules_for_three)
        set(ranks 3)
    endif()
    suite_test(${rule} debian_hosts PROGRAM ${name} RANKS ${ranks})
endforeach()

# All rules on every host, and at 1 and 4 ranks.
suite_sweep(auto "${all_hosts}" 2 1)
if(ORIEL_MATRIX STREQUAL full)
    foreach(route auto rkey message)
        foreach(nodes 1 2)
            set(common ARGS --threads SETTINGS ORIEL_ROUTE=${route})
            suite_sweep(${route}-mpi "${all_hosts}" 2 ${nodes} ${common} ORIEL_BOOTSTRAP=mpi)
            suite_sweep(${route}-pmix "${pmix_hosts}" 4 ${nodes} ${common} ORIEL_BOOTSTRAP=pmix)
        endforeach()
    endforeach()
endif()
suite_sweep(auto "${debian_hosts}" 1 1 ARGS --threads)
suite_sweep(auto "${debian_hosts}" 4 1 ARGS --threads)
suite_sweep_in_turn(auto multi_node_hosts 4 2 ARGS --threads)
suite_sweep(auto "${debian_hosts}" 2 2)

# Each route, on one node and two, and each setting that turns a mechanism off.
foreach(route rkey message)
    suite_sweep_in_turn(${route} all_hosts 3 1 SETTINGS ORIEL_ROUTE=${route})
    suite_sweep_in_turn(${route} all_hosts 2 2 ARGS --threads SETTINGS ORIEL_ROUTE=${route})
endforeach()
suite_sweep_in_turn(no-ring all_hosts 2 1 SETTINGS ORIEL_RING=off ORIEL_POOL_KEEP=0)
add_library(without_memfd MODULE faults/without_memfd.c)
set_target_properties(without_memfd PROPERTIES C_VISIBILITY_PRESET default)
suite_sweep_in_turn(unmapped pmix_hosts 2 1 ARGS standard ONCE "mapped route"
                    SETTINGS UCX_TLS=tcp,self LD_PRELOAD=$<TARGET_FILE:without_memfd>)
# With no agent, a target that waits inside the host is served only through a progress hook.
suite_sweep_in_turn(no-agent pmix_hosts 2 1 ARGS standard SETTINGS ORIEL_AGENT=off)

# The random test. Each seed is fixed, and no two are the same.
set(seed 0)
foreach(route auto rkey message)
    foreach(job 2x1 5x2 8x1)
        math(EXPR seed "${seed} + 1")
        string(REPLACE x ";" numbers ${job})
        list(POP_FRONT numbers ranks nodes)
        set(pool all_hosts)
        if(nodes GREATER 1)
            set(pool multi_node_hosts)
        endif()
        suite_test(random/${route}.n${job} ${pool} PROGRAM random_model RANKS ${ranks}
                   NODES ${nodes} TIMEOUT 120 SETTINGS ORIEL_ROUTE=${route}
                   ARGS --seed ${seed} --operations 20000 --refusals --notified)
    endforeach()
endforeach()

# As on a busy cluster: sends wait for a slow link and small socket buffers, and ranks are paused.
set(slow_link --link-rate 1000 --socket-buffers 64)
foreach(job auto.n3x3 auto.n4x2 auto.n5x3 rkey.n3x2)
    math(EXPR seed "${seed} + 1")
    string(REGEX MATCH "(.*)\\.n(.*)x(.*)" unused ${job})
    suite_test(random/harsh.${job} multi_node_hosts PROGRAM random_model RANKS ${CMAKE_MATCH_2}
               NODES ${CMAKE_MATCH_3} TIMEOUT 120 SETTINGS ORIEL_ROUTE=${CMAKE_MATCH_1}
               CONDITIONS ${slow_link} --pauses ${seed} LABELS harsh
               ARGS --seed ${seed} --operations 20000 --refusals --transactions --notified)
endforeach()
suite_sweep_in_turn(harsh multi_node_hosts 3 2 ARGS --threads CONDITIONS ${slow_link} --pauses 1
                    TIMEOUT 300 LABELS harsh)
suite_test(standard/long_buffers_are_free_once_complete.harsh multi_node_hosts NODES 2
           PROGRAM long_buffers_are_free_once_complete CONDITIONS ${slow_link} LABELS harsh)
# These readers hold their locks for longer than a second.
suite_test(beyond/writer_gets_in_among_slow_readers.slower debian_hosts RANKS 3
           PROGRAM writer_gets_in_among_slow_readers ARGS 1.2)

foreach(rule IN LISTS size_rules)
    get_filename_component(name ${rule} NAME)
    suite_test(${rule} debian_hosts PROGRAM ${name} TIMEOUT 180)
    if(ORIEL_MATRIX STREQUAL full OR name MATCHES "flood|offsets|datatypes")
        suite_test(${rule}.n2x2 debian_hosts PROGRAM ${name} NODES 2 TIMEOUT 300)
    endif()
endforeach()
if(ORIEL_MATRIX STREQUAL full)
    suite_test(size/transfer_over_2_gib.malloc debian_hosts PROGRAM transfer_over_2_gib
               ARGS malloc TIMEOUT 300)
endif()
