# The jobs of ci/verbs. Each runs through Oriel over Soft-RoCE, in an empty directory.
set(both mpich4 ompi4)
set(two_nodes HOSTS ${both} NODES 2)
set(without_ucx OMPI_MCA_pml=ob1 OMPI_MCA_osc=pt2pt OMPI_MCA_btl=self,tcp
    OMPI_MCA_btl_tcp_if_include=link0)
oriel_mpi_program(steps)
oriel_mpi_program(buffers_are_registered_once USES steps)

oriel_test(verbs/sleeping ${two_nodes} QUICK ${both} RUNS 10 TIMEOUT 120
           PROGRAM sleeping_target_is_served)
oriel_test(verbs/sweep/basics ${two_nodes} QUICK mpich4 TIMEOUT 300 PROGRAM sweep
           ARGS --threads standard/put standard/get standard/flush standard/fetch standard/attach
                standard/threads_share errors/range_in)
oriel_test(verbs/sweep/auto ${two_nodes} TIMEOUT 1800 PROGRAM sweep ARGS --threads)
oriel_test(verbs/sweep/rkey HOSTS ompi4 NODES 2 TIMEOUT 1800 SETTINGS ORIEL_ROUTE=rkey PROGRAM sweep
           ARGS --threads)
oriel_test(verbs/sweep/message HOSTS mpich4 NODES 2 TIMEOUT 1800 SETTINGS ORIEL_ROUTE=message
           PROGRAM sweep ARGS --threads)
oriel_test(verbs/random/short ${two_nodes} QUICK ompi4 TIMEOUT 300 PROGRAM random_model
           ARGS --seed 201 --operations 2000 --refusals --transactions)
oriel_test(verbs/random/checked ${two_nodes} TIMEOUT 600 PROGRAM random_model
           SETTINGS ORIEL_DEVICE=check:ucx OUTPUT /found.nothing.wrong/
           ARGS --seed 210 --operations 2000 --refusals --transactions)
oriel_test(verbs/random/auto ${two_nodes} TIMEOUT 900 PROGRAM random_model
           ARGS --seed 202 --operations 20000 --refusals --transactions)
oriel_test(verbs/random/three-ranks ${two_nodes} RANKS 3 TIMEOUT 900 PROGRAM random_model
           ARGS --seed 203 --operations 5000 --refusals --transactions)
oriel_test(verbs/remapped ${two_nodes} TIMEOUT 120 PROGRAM remapped_memory_is_not_stale)
oriel_test(verbs/nwchem HOSTS mpich4 NODES 2 TIMEOUT 900 OUTPUT [[/DFT.energy.=.*-76\.420504[56]/]]
           SETTINGS OMP_NUM_THREADS=1 COMMAND nwchem.mpich @/conformance/oriel/hosts/water.nw)
oriel_test(verbs/nwchem HOSTS ompi4 NODES 2 TIMEOUT 900 OUTPUT [[/DFT.energy.=.*-76\.420504[56]/]]
           SETTINGS OMP_NUM_THREADS=1 COMMAND nwchem.openmpi @/conformance/oriel/hosts/water.nw)
oriel_test(verbs/stopped ${two_nodes} QUICK ompi4 TIMEOUT 300 PROGRAM stopped_target_is_reached)
oriel_test(verbs/unpinnable/window ${two_nodes} QUICK mpich4 TIMEOUT 180 OUTPUT warns
           PROGRAM unpinnable_memory_is_served ARGS window)
oriel_test(verbs/unpinnable/origin ${two_nodes} TIMEOUT 180 OUTPUT warns
           PROGRAM unpinnable_memory_is_served ARGS origin)
oriel_test(verbs/unpinnable/read-only ${two_nodes} TIMEOUT 180 OUTPUT warns
           PROGRAM unpinnable_memory_is_served ARGS read-only)
oriel_test(verbs/unpinnable/cached ${two_nodes} TIMEOUT 180 OUTPUT quiet
           PROGRAM unpinnable_memory_is_served ARGS cached)
oriel_test(verbs/cache/once ${two_nodes} TIMEOUT 300 OUTPUT quiet SETTINGS UCX_TLS=all
           PROGRAM buffers_are_registered_once)
oriel_test(verbs/cache/stale ${two_nodes} QUICK mpich4 TIMEOUT 300 OUTPUT quiet
           SETTINGS ORIEL_POOL_KEEP=0 PROGRAM cached_buffers_are_not_stale)
oriel_test(verbs/cache/stale/without-hooks HOSTS ompi4 NODES 2 TIMEOUT 300 OUTPUT quiet
           SETTINGS ORIEL_POOL_KEEP=0 ${without_ucx} PROGRAM cached_buffers_are_not_stale)
oriel_test(verbs/incast HOSTS ompi4 NODES 2 RANKS 9 TIMEOUT 600 OUTPUT quiet
           SETTINGS ORIEL_RING=off UCX_TLS=rc_verbs,ud_verbs,self ${without_ucx}
           PROGRAM incast_does_not_stall)
oriel_test(verbs/hooks HOSTS ompi4 NODES 2 TIMEOUT 120 SETTINGS ${without_ucx}
           PROGRAM host_keeps_its_memory_hooks)
oriel_test(verbs/no-tcp-port HOSTS ompi4 NODES 2 TIMEOUT 120 OUTPUT quiet
           SETTINGS UCX_TLS=all ORIEL_DEVICE=ucx PROGRAM opens_only_what_it_needs ARGS none)
oriel_test(verbs/small-window-first ${two_nodes} RANKS 3 TIMEOUT 180 OUTPUT quiet
           SETTINGS UCX_RC_MAX_NUM_EPS=2 PROGRAM small_window_comes_first)
oriel_test(verbs/fork ${two_nodes} QUICK mpich4 TIMEOUT 120 PROGRAM forked_child_reads_memory)
oriel_test(verbs/fork/neighbours HOSTS mpich4 NODES 2 RANKS 3 TIMEOUT 120
           PROGRAM forked_child_reads_memory)
oriel_test(verbs/fork/one-node HOSTS ${both} TIMEOUT 120 PROGRAM forked_child_reads_memory)
oriel_test(verbs/one-node-pins HOSTS ${both} TIMEOUT 120 OUTPUT quiet PROGRAM one_node_pins_nothing)
oriel_test(verbs/healthy ${two_nodes} TIMEOUT 120 OUTPUT quiet PROGRAM remapped_memory_is_not_stale)
oriel_test(verbs/detach ${two_nodes} TIMEOUT 600 OUTPUT quiet PROGRAM detach_at_every_point)
oriel_test(verbs/rule ${two_nodes} QUICK mpich4 TIMEOUT 180 OUTPUT quiet
           PROGRAM few_go_by_rkey_and_many_in_a_batch)
oriel_test(verbs/notified/auto ${two_nodes} TIMEOUT 600 OUTPUT quiet PROGRAM notified
           ARGS --threads)
oriel_test(verbs/notified/rkey HOSTS ompi4 NODES 2 TIMEOUT 600 OUTPUT quiet
           SETTINGS ORIEL_ROUTE=rkey PROGRAM notified)
oriel_test(verbs/random/notified ${two_nodes} TIMEOUT 600 PROGRAM random_model
           ARGS --seed 204 --operations 3000 --refusals --transactions --notified)

# Atomics by the card, which UCX finds on Soft-RoCE only with a library's help.
pkg_get_variable(ucx_headers ucx includedir)
oriel_mpi_program(claim_all_atomics PLAIN FLAGS -fPIC -idirafter "${ucx_headers}" LINK -shared)
set(card LD_PRELOAD=claim_all_atomics)
set(hinted ${card} CONFORMANCE_GRANULARITY=8)
oriel_test(verbs/atomics/card ${two_nodes} RANKS 3 TIMEOUT 300 OUTPUT quiet
           SETTINGS ${card} PROGRAM card_does_the_atomics ARGS card)
oriel_test(verbs/atomics/cpu HOSTS mpich4 NODES 2 RANKS 3 TIMEOUT 300 OUTPUT quiet
           PROGRAM card_does_the_atomics ARGS cpu)
oriel_test(verbs/atomics/stopped ${two_nodes} QUICK mpich4 TIMEOUT 300 OUTPUT quiet
           SETTINGS ${card} PROGRAM stopped_target_is_reached ARGS atomics)
oriel_test(verbs/atomics/sweep HOSTS ompi4 NODES 2 TIMEOUT 3600 SETTINGS ${hinted} PROGRAM sweep
           ARGS --threads)
oriel_test(verbs/atomics/random HOSTS mpich4 NODES 2 RANKS 3 TIMEOUT 1800 SETTINGS ${hinted}
           PROGRAM random_model ARGS --seed 205 --operations 3000 --refusals --transactions --notified)

# On-demand paging, likewise. Oriel uses it from UCX 1.16, and must copy before that.
oriel_mpi_program(page_on_demand PLAIN FLAGS -fPIC LINK -shared)
set(paged HOSTS ompi4 NODES 2 TIMEOUT 300
    SETTINGS LD_PRELOAD=page_on_demand UCX_MEM_EVENTS=no ${without_ucx})
oriel_test(verbs/paging/used OUTPUT quiet ${paged} PROGRAM unwatched_buffers_are_paged)
oriel_test(verbs/paging/only-claimed OUTPUT quiet ${paged} PAGE_ON_DEMAND=pins
           PROGRAM unwatched_buffers_are_paged)
oriel_test(verbs/paging/stale OUTPUT quiet ${paged} ORIEL_POOL_KEEP=0
           PROGRAM cached_buffers_are_not_stale)

# Those libraries, and what `ci/verbs packets` and `ci/verbs costs` run, are no tests themselves.
oriel_mpi_program(origin_costs USES steps)
foreach(host IN LISTS both)
    foreach(program packets origin_costs claim_all_atomics page_on_demand)
        if(host IN_LIST ORIEL_HOSTS)
            oriel_mpi_binary(${program} ${host} unused)
            add_dependencies(oriel_verbs_tests mpi.${program}.${host})
        endif()
    endforeach()
endforeach()
