# Oriel as a product: the launcher, the settings, the report, and installing it.
oriel_mpi_program(app PLAIN FLAGS -Wno-deprecated-declarations) # later folders run it on any host

set(hosts ${ORIEL_HOSTS})
list(FILTER hosts INCLUDE REGEX "^(mpich4|ompi4)$")
if(NOT hosts)
    message(STATUS "The installation is not tested: it needs mpich4 or ompi4")
    return()
endif()
list(GET hosts 0 host)

foreach(each IN LISTS hosts)
    oriel_mpi_binary(app ${each} app_${each})
endforeach()

# The tests build this device from a copy; here it only meets the warnings and the lint.
add_library(solo_device OBJECT "${PROJECT_SOURCE_DIR}/plugin/example/solo.c")
target_link_libraries(solo_device PRIVATE oriel_headers)

# The tests build these in several ways; here they only meet the warnings and the lint.
foreach(name overflow sites)
    oriel_mpi_program(${name} PLAIN)
    oriel_mpi_binary(${name} ${host} unused)
endforeach()

list(JOIN hosts " " host_names)
foreach(topic launcher check checkers version report sites install)
    oriel_test(product/${topic} TIMEOUT 900
               SCRIPT env -C "${CMAKE_CURRENT_SOURCE_DIR}" "TEST_BUILD=${PROJECT_BINARY_DIR}"
                      "TEST_HOSTS=${host_names}" TEST_VERSION=${PROJECT_VERSION}
                      "${Python3_EXECUTABLE}" -B -m unittest -v test_${topic})
endforeach()

# Without the launcher, which would catch these first.
set(preloaded STOCK COMMAND env LD_PRELOAD=${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}/liboriel.so
    ${app_${host}} ring)
oriel_test(product/bad-value HOSTS ${host} ${preloaded} SETTINGS ORIEL_BOOTSTRAP=pmi FAILS
           EXPECT "ORIEL_BOOTSTRAP=pmi .*auto, pmix, mpi" REJECT "app: ok")
oriel_test(product/unknown-device HOSTS ${host} ${preloaded} SETTINGS ORIEL_DEVICE=uxc FAILS
           EXPECT "\"uxc\".*ucx" REJECT "app: ok")
oriel_test(product/unknown-name HOSTS ${host} PROGRAM app ARGS ring SETTINGS ORIEL_ROUT=message
           EXPECT "ORIEL_ROUT is not.*ORIEL_ROUTE" "app: ok")
oriel_test(product/quiet HOSTS ${host} PROGRAM app ARGS ring EXPECT "app: ok" REJECT "^[Oo]riel")
oriel_test(product/steps-aside HOSTS ${host} PROGRAM app ARGS threads OPTIONS --device host
           SETTINGS ORIEL_LOG=info EXPECT "app: ok" REJECT "loaded device" "thread oriel")

# CMake would split a command at its semicolons, so this one has none.
set(on_rank_1 [[[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || export "$0" && exec "$@"]])
oriel_test(product/layer-on-one-rank HOSTS ${host} STOCK FAILS EXPECT "^oriel.*profile:ucx"
           REJECT "app: ok"
           COMMAND sh -c "${on_rank_1}" ORIEL_DEVICE=profile:ucx ${ORIEL_LAUNCHER} ${app_${host}}
                   ring)

oriel_test(product/stall HOSTS ${host} PROGRAM app ARGS stall SETTINGS ORIEL_STALL_SECONDS=0.5
           EXPECT "MPI_Win_lock.*halo.x0a%s.*has waited.*rank 1.*held" "app: ok")

file(STRINGS /proc/self/status cpu REGEX "^Cpus_allowed_list")
string(REGEX MATCH "[0-9]+" cpu "${cpu}")
oriel_test(product/agent-pinned HOSTS ${host} PROGRAM app ARGS threads
           SETTINGS ORIEL_AGENT_CPU=${cpu} ONCE "rank 1 thread oriel.*: 1 cpus from ${cpu}$")
oriel_test(product/agent-off HOSTS ${host} PROGRAM app ARGS threads SETTINGS "ORIEL_AGENT= Off"
           EXPECT "rank 1 thread app" "app: ok" REJECT "thread oriel")

oriel_test(product/pool-keeps HOSTS ${host} PROGRAM app ARGS pool RANKS 1
           EXPECT "used 3[0-9] MiB, kept 3[0-9] MiB")
oriel_test(product/pool-capped HOSTS ${host} PROGRAM app ARGS pool RANKS 1
           SETTINGS ORIEL_POOL_KEEP=8M EXPECT "used 3[0-9] MiB, kept -?[0-8] MiB")

# Open MPI if it is there: MPICH 4.0 itself can hang in MPI_Finalize when its UCX has only TCP.
list(GET hosts -1 host)
oriel_test(product/mapped-route-refused HOSTS ${host}
           COMMAND prlimit --fsize=4096 ${app_${host}} ring RANKS 4
           SETTINGS UCX_TLS=tcp,self OMPI_MCA_btl=self,tcp OMPI_MCA_osc=pt2pt ONCE "mapped route"
           EXPECT "app: ok")
