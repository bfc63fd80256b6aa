# Which network a window between nodes uses, what it opens, and when it is left to the host. Each
# node of ci/mpihost has link0, which joins it to the others, and eno0, which leads nowhere.
set(node "${CMAKE_CURRENT_SOURCE_DIR}/node")
set(link0 198.18.0.)
# These hosts do not run on UCX here, so that a UCX_* setting reaches only Oriel.
set(hosts_without_ucx ${ORIEL_HOSTS})
list(FILTER hosts_without_ucx INCLUDE REGEX "^(impi|ompi4|ompi5)$")
set(own_windows OMPI_MCA_osc=sm,pt2pt) # Debian's Open MPI has none between nodes by default

oriel_test(network/told HOSTS ${ORIEL_HOSTS} NODES 2 PROGRAM opens_only_what_it_needs ARGS ${link0}
           SETTINGS ORIEL_LOG=info EXPECT "tcp/link0 \\(no RDMA\\)")
oriel_test(network/told-a-subnet HOSTS ompi4 NODES 3 RANKS 4 PROGRAM opens_only_what_it_needs
           ARGS ${link0} SETTINGS OMPI_MCA_btl_tcp_if_include=198.18.0.0/24)
oriel_test(network/told-two ONE_OF hosts_without_ucx NODES 2 PROGRAM opens_only_what_it_needs
           ARGS ${link0} SETTINGS HYDRA_IFACE=eno0)
oriel_test(network/soft-descriptor-limit ONE_OF hosts_without_ucx NODES 2 RANKS 4 PROGRAM all_to_all
           ARGS soft SETTINGS ORIEL_DEVICE=ucx)

oriel_mpi_program(ucx_is_left_as_found LINK -rdynamic)
oriel_test(network/later-user HOSTS ompi4 ompi5 impi NODES 2 PROGRAM ucx_is_left_as_found)
oriel_test(network/memory-hooks HOSTS ompi4 NODES 2 PROGRAM host_keeps_its_memory_hooks)
oriel_test(network/ucx-settings HOSTS ompi4 ompi5 NODES 2 PROGRAM all_to_all
           SETTINGS ORIEL_DEVICE=ucx ORIEL_ROUTE=rkey UCX_PROTO_ENABLE=n UCX_PROTOS=tag*
                    UCX_PROTO_EMULATION_ENABLE=n UCX_RNDV_THRESH=0 UCX_RCACHE_ENABLE=y)

if(NOT ompi4 IN_LIST ORIEL_HOSTS)
    return()
endif()
oriel_mpi_binary(opens_only_what_it_needs ompi4 opens)
oriel_mpi_binary(all_to_all ompi4 all_to_all)
set(job HOSTS ompi4 NODES 2)
set(parameters "${CMAKE_CURRENT_BINARY_DIR}/mca-params.conf")
file(WRITE "${parameters}" "btl_tcp_if_include = link0\n")
oriel_test(network/told-in-a-file ${job} RANKS 4 COMMAND ${node} untold - ${opens} ${link0}
           SETTINGS OMPI_MCA_mca_base_param_files=${parameters})
oriel_test(network/told-what-to-avoid ${job} COMMAND ${node} untold - ${opens} ${link0}
           SETTINGS OMPI_MCA_btl_tcp_if_exclude=lo,eno0)

# Another release on the library path displaces no part of the UCX that Oriel was built with.
if(ompi5 IN_LIST ORIEL_HOSTS)
    oriel_ask_mpihost(library library ompi5)
    cmake_path(GET library PARENT_PATH newer)
    set(path "${CMAKE_CURRENT_BINARY_DIR}/other-ucx")
    file(MAKE_DIRECTORY "${path}")
    foreach(part m s t p)
        file(CREATE_LINK "${newer}/libuc${part}.so.0" "${path}/libuc${part}.so.0" SYMBOLIC)
    endforeach()
    oriel_test(network/other-ucx-on-the-path ${job} PROGRAM ucx_is_left_as_found
               SETTINGS LD_LIBRARY_PATH=${path} ORIEL_LOG=info EXPECT "UCX ${UCX_VERSION} uses")
endif()

# Left to the host, a window opens nothing of Oriel's. With a named device it is served, or fails.
oriel_test(network/slingshot ${job} COMMAND ${node} device cxi0 ${opens} none
           SETTINGS ${own_windows} ONCE "rank 1, UCX would use TCP beside Slingshot")
oriel_test(network/omni-path ${job} RANKS 3 COMMAND ${node} device hfi1_0 ${all_to_all}
           SETTINGS ${own_windows} ONCE "rank 1, UCX would use TCP beside Omni-Path")
oriel_test(network/slingshot-named ${job} COMMAND ${node} device cxi0 ${opens} ${link0}
           SETTINGS ORIEL_DEVICE=ucx REJECT Slingshot)
oriel_test(network/slingshot-info ${job} STOCK COMMAND ${node} device cxi0 ${ORIEL_LAUNCHER} --info
           ONCE "across nodes +left to the host.*Slingshot" "across nodes +served, by TCP on link0")
oriel_test(network/no-ucx ${job} COMMAND ${node} without ${UCX_LIBDIR}/libucp.so.0 ${opens} none
           SETTINGS ${own_windows} ONCE "rank 1, UCX does not load")
oriel_test(network/no-transport ${job} COMMAND ${opens} none SETTINGS ${own_windows} UCX_TLS=rc
           ONCE "UCX.* does not start" REJECT "UCX +(ERROR|WARN)")
oriel_test(network/no-transport-named ${job} COMMAND ${all_to_all}
           SETTINGS ORIEL_DEVICE=ucx UCX_TLS=rc FAILS EXPECT "UCX.* does not start")
oriel_test(network/hard-descriptor-limit ${job} COMMAND ${all_to_all} hard SETTINGS ${own_windows}
           ONCE "more open files")
foreach(source pmix mpi)
    oriel_test(network/dead-end-${source} ${job} COMMAND ${all_to_all}
               SETTINGS ${own_windows} ORIEL_BOOTSTRAP=${source} UCX_NET_DEVICES=eno0
               ONCE "cannot connect to another node.*tcp/eno0" REJECT "UCX +(ERROR|WARN)")
endforeach()
