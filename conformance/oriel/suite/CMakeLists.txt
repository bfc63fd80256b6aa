# The portable suite through Oriel: which programs run on which hosts, routes, nodes and ranks.
foreach(rule IN LISTS rules size_rules)
    get_filename_component(name ${rule} NAME)
    oriel_mpi_program(${name} SOURCES "${conformance_dir}/${rule}.c")
endforeach()
oriel_mpi_program(random_model SOURCES ${random_sources})

# The sweep links every rule into one program, which spares a launch for each.
list(TRANSFORM rules REPLACE ".*/" "" OUTPUT_VARIABLE names)
set(table "")
foreach(rule name IN ZIP_LISTS rules names)
    string(APPEND table "PROGRAM(\"${rule}\", main_of_${name})\n")
endforeach()
file(CONFIGURE OUTPUT programs.def CONTENT "${table}")
oriel_mpi_program(sweep MAINS ${names} FLAGS "-I${CMAKE_CURRENT_BINARY_DIR}")

# Each rule as a program of its own. Those named here check nothing with fewer than three ranks.
set(rules_for_three writer_gets_in_among_slow_readers waiting_writer_does_not_stall_readers)
foreach(rule name IN ZIP_LISTS rules names)
    set(ranks 2)
    if(name IN_LIST rules_for_three)
        set(ranks 3)
    endif()
    oriel_test(${rule} ONE_OF debian_hosts PROGRAM ${name} RANKS ${ranks}
               SETTINGS ORIEL_RULES=strict)
endforeach()

# All rules on every host, and at 1 and 4 ranks.
set(sweep PROGRAM sweep TIMEOUT 120)
oriel_test(sweep/auto.n2x1 HOSTS ${all_hosts} ${sweep})
if(ORIEL_MATRIX STREQUAL full)
    foreach(route auto rkey message)
        foreach(nodes 1 2)
            set(job ${sweep} NODES ${nodes} ARGS --threads SETTINGS ORIEL_ROUTE=${route})
            oriel_test(sweep/${route}-mpi.n2x${nodes} HOSTS ${all_hosts} ${job} ORIEL_BOOTSTRAP=mpi)
            oriel_test(sweep/${route}-pmix.n4x${nodes} HOSTS ${pmix_hosts}
                       RANKS 4 ${job} ORIEL_BOOTSTRAP=pmix)
        endforeach()
    endforeach()
endif()
oriel_test(sweep/auto.n1x1 HOSTS ${debian_hosts} ${sweep} RANKS 1 ARGS --threads)
oriel_test(sweep/auto.n4x1 HOSTS ${debian_hosts} ${sweep} RANKS 4 ARGS --threads)
oriel_test(sweep/auto.n4x2 ONE_OF multi_node_hosts ${sweep} RANKS 4 NODES 2 ARGS --threads)
oriel_test(sweep/auto.n2x2 HOSTS ${debian_hosts} ${sweep} NODES 2)

# Each route, on one node and two, and each setting that turns a mechanism off.
foreach(route rkey message)
    set(job ONE_OF all_hosts ${sweep} SETTINGS ORIEL_ROUTE=${route})
    oriel_test(sweep/${route}.n3x1 ${job} RANKS 3)
    oriel_test(sweep/${route}.n2x2 ${job} NODES 2 ARGS --threads)
endforeach()
oriel_test(sweep/no-ring.n2x1 ONE_OF all_hosts ${sweep} SETTINGS ORIEL_RING=off ORIEL_POOL_KEEP=0)
add_library(without_memfd MODULE without_memfd.c)
set_target_properties(without_memfd PROPERTIES C_VISIBILITY_PRESET default)
oriel_test(sweep/unmapped.n2x1 ONE_OF pmix_hosts ${sweep} ARGS standard ONCE "mapped route"
           SETTINGS UCX_TLS=tcp,self LD_PRELOAD=$<TARGET_FILE:without_memfd>)
# With no agent, a target that waits inside the host is served only through the progress hook.
oriel_test(sweep/no-agent.n2x1 ONE_OF pmix_hosts ${sweep} ARGS standard SETTINGS ORIEL_AGENT=off)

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
        oriel_test(random/${route}.n${job} ONE_OF ${pool} PROGRAM random_model RANKS ${ranks}
                   NODES ${nodes} TIMEOUT 120 SETTINGS ORIEL_ROUTE=${route}
                   ARGS --seed ${seed} --operations 20000 --refusals --transactions --notified)
    endforeach()
endforeach()

# As on a busy cluster: sends wait for a slow link and small socket buffers, and ranks are paused.
set(slow_link --link-rate 1000 --socket-buffers 64)
foreach(job auto.n3x3 auto.n4x2 auto.n5x3 rkey.n3x2)
    math(EXPR seed "${seed} + 1")
    string(REGEX MATCH "(.*)\\.n(.*)x(.*)" unused ${job})
    oriel_test(random/harsh.${job} ONE_OF multi_node_hosts PROGRAM random_model
               RANKS ${CMAKE_MATCH_2} NODES ${CMAKE_MATCH_3} TIMEOUT 120
               SETTINGS ORIEL_ROUTE=${CMAKE_MATCH_1} CONDITIONS ${slow_link} --pauses ${seed}
               LABELS harsh
               ARGS --seed ${seed} --operations 20000 --refusals --transactions --notified)
endforeach()
oriel_test(sweep/harsh.n3x2 ONE_OF multi_node_hosts PROGRAM sweep RANKS 3 NODES 2 ARGS --threads
           CONDITIONS ${slow_link} --pauses 1 TIMEOUT 300 LABELS harsh)
oriel_test(standard/long_buffers_are_free_once_complete.harsh ONE_OF multi_node_hosts NODES 2
           PROGRAM long_buffers_are_free_once_complete CONDITIONS ${slow_link} LABELS harsh)
# These readers hold their locks for longer than a second.
oriel_test(beyond/writer_gets_in_among_slow_readers.slower ONE_OF debian_hosts RANKS 3
           PROGRAM writer_gets_in_among_slow_readers ARGS 1.2)

foreach(rule IN LISTS size_rules)
    get_filename_component(name ${rule} NAME)
    oriel_test(${rule} ONE_OF debian_hosts PROGRAM ${name} TIMEOUT 180)
    if(ORIEL_MATRIX STREQUAL full OR name MATCHES "flood|offsets|datatypes")
        oriel_test(${rule}.n2x2 ONE_OF debian_hosts PROGRAM ${name} NODES 2 TIMEOUT 300)
    endif()
endforeach()
if(ORIEL_MATRIX STREQUAL full)
    oriel_test(size/transfer_over_2_gib.malloc ONE_OF debian_hosts PROGRAM transfer_over_2_gib
               ARGS malloc TIMEOUT 300)
endif()

# Ranks far outnumber cores.
oriel_test(sweep/auto.n8x1 ONE_OF debian_hosts PROGRAM sweep RANKS 8 TIMEOUT 120
           ARGS --threads standard/threads standard/f standard/exclusive standard/posts
                beyond/lock_all beyond/nobody beyond/mixed)
