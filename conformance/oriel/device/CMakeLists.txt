# By Oriel's counters and log: which way and how often it sends, and how it wires a job up.
foreach(nodes 1 2)
    foreach(route rkey message)
        oriel_test(device/routes_carry_the_bytes.${route}.n2x${nodes} ONE_OF all_hosts
                   NODES ${nodes} PROGRAM routes_carry_the_bytes ARGS ${route}
                   SETTINGS ORIEL_ROUTE=${route})
    endforeach()
endforeach()
oriel_test(device/routes_carry_the_bytes.auto ONE_OF debian_hosts PROGRAM routes_carry_the_bytes
           ARGS neighbours)
oriel_test(device/long_copies_are_shared ONE_OF all_hosts PROGRAM long_copies_are_shared
           SETTINGS ORIEL_HEAP=private)
# More neighbours post to one rank than its control block has slots.
oriel_test(device/posts_beyond_the_slots ONE_OF debian_hosts PROGRAM posts_match_by_rank RANKS 19)
oriel_test(device/round_trips_are_few.n2x2 ONE_OF all_hosts PROGRAM round_trips_are_few NODES 2)
oriel_test(device/round_trips_are_few.message ONE_OF debian_hosts PROGRAM round_trips_are_few
           SETTINGS ORIEL_ROUTE=message)
oriel_test(device/idle_targets_cost_nothing.n4x4 ONE_OF multi_node_hosts
           PROGRAM idle_targets_cost_nothing RANKS 4 NODES 4)
oriel_test(device/idle_targets_cost_nothing.message ONE_OF debian_hosts
           PROGRAM idle_targets_cost_nothing RANKS 7 SETTINGS ORIEL_ROUTE=message)
oriel_test(device/near_locks_send_nothing HOSTS ompi4 PROGRAM near_locks_send_nothing RANKS 7 NODES 3)
# The nodes' tree for the global lock has three levels.
oriel_test(device/global_lock_switches HOSTS ompi4 PROGRAM lock_all_and_writers_never_deadlock
           RANKS 7 NODES 5 TIMEOUT 120)

oriel_test(device/debug_log.n2x2 ONE_OF debian_hosts PROGRAM exclusive_lock_excludes NODES 2
           SETTINGS ORIEL_LOG=debug
           EXPECT "MPI_Put of 8 bytes at .* of rank 0: message protocol" "of rank 0: mapped protocol"
                  "to rank 0 by UCX: lock request" "from rank 1: batch [0-9]+, flags")

oriel_test(device/detach_at_every_point.rkey ONE_OF all_hosts PROGRAM detach_at_every_point NODES 2
           SETTINGS ORIEL_ROUTE=rkey)

# Each wire-up, with disjoint groups, whose PMIx fences could be confused.
set(wired PROGRAM disjoint_groups_make_windows RANKS 4 SETTINGS ORIEL_LOG=info)
oriel_test(device/wire_up.one_node ONE_OF all_hosts ${wired} EXPECT "need no network"
           REJECT "UCX|PMIx")
list(APPEND wired ORIEL_RING=off)
oriel_test(device/wire_up.auto ONE_OF pmix_hosts ${wired} EXPECT "wire-up by PMIx")
oriel_test(device/wire_up.auto ONE_OF hydra_hosts ${wired} EXPECT "wire-up by MPI" REJECT "by PMIx")
oriel_test(device/wire_up.pmix ONE_OF pmix_hosts ${wired} ORIEL_BOOTSTRAP=pmix
           EXPECT "wire-up by PMIx" REJECT "wire-up by MPI")
oriel_test(device/wire_up.mpi ONE_OF pmix_hosts ${wired} ORIEL_BOOTSTRAP=mpi EXPECT "wire-up by MPI"
           REJECT "by PMIx")
oriel_test(device/wire_up.pmix_without_server ONE_OF hydra_hosts PROGRAM put_writes_its_bytes
           SETTINGS ORIEL_BOOTSTRAP=pmix FAILS EXPECT "ORIEL_BOOTSTRAP" "PMIx")
oriel_test(device/misspelt_route ONE_OF all_hosts PROGRAM put_writes_its_bytes
           SETTINGS ORIEL_ROUTE=rkye FAILS EXPECT "rkye" "auto, rkey, message")

oriel_test(device/wait_serves_to_the_end ONE_OF debian_hosts PROGRAM wait_serves_to_the_end
           SETTINGS ORIEL_AGENT=off)

oriel_test(device/requests_never_wait.n2x2 HOSTS ${all_hosts} PROGRAM requests_never_wait NODES 2)
oriel_test(device/requests_never_wait ONE_OF debian_hosts PROGRAM requests_never_wait
           SETTINGS ORIEL_HEAP=private)
oriel_test(device/refused_requests.n2x2 HOSTS ${all_hosts} PROGRAM refused_requests NODES 2)
oriel_test(device/refused_requests.reported ONE_OF debian_hosts PROGRAM refused_requests
           SETTINGS ORIEL_ROUTE=message OPTIONS --report)
oriel_test(device/polling_oneself_serves_others ONE_OF debian_hosts
           PROGRAM polling_oneself_serves_others SETTINGS ORIEL_AGENT=off)
