# Oriel as a product: the launcher, the settings, the report, and installing it.
set(hosts ${ORIEL_HOSTS})
list(FILTER hosts INCLUDE REGEX "^(mpich4|ompi4)$")
if(NOT hosts)
    message(STATUS "The installation is not tested: it needs mpich4 or ompi4")
    return()
endif()
list(GET hosts 0 host)

oriel_mpi_program(app SOURCES app.c FLAGS -Wno-deprecated-declarations)
foreach(each IN LISTS hosts)
    oriel_mpi_binary(app ${each} app_${each})
endforeach()

# The tests build this device from a copy; here it only meets the warnings and the lint.
add_library(solo_device OBJECT device/solo.c)
target_link_libraries(solo_device PRIVATE oriel_headers)

# The tests build these in several ways; here they only meet the warnings and the lint.
foreach(name overflow sites)
    oriel_mpi_program(${name} SOURCES ${name}.c)
    oriel_mpi_binary(${name} ${host} unused)
endforeach()

find_package(Python3 3.11 REQUIRED)
list(JOIN hosts " " host_names)
foreach(topic launcher checkers version report sites install)
    add_test(NAME product.${topic} COMMAND Python3::Interpreter -B -m unittest -v test_${topic}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(product.${topic} PROPERTIES
        LABELS product RESOURCE_LOCK mpihost TIMEOUT 900 ENVIRONMENT
        "TEST_BUILD=${PROJECT_BINARY_DIR};TEST_HOSTS=${host_names};TEST_VERSION=${PROJECT_VERSION}")
endforeach()

function(product_test name)
    oriel_mpi_test(product.${name} HOST ${host} LABELS product ${ARGN})
endfunction()

# Without the launcher, which would catch these first.
set(preloaded STOCK COMMAND env LD_PRELOAD=${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}/liboriel.so
    ${app_${host}} ring)
product_test(bad-value ${preloaded} SETTINGS ORIEL_BOOTSTRAP=pmi FAILS
             EXPECT "ORIEL_BOOTSTRAP=pmi .*auto, pmix, mpi" REJECT "app: ok")
product_test(unknown-device ${preloaded} SETTINGS ORIEL_DEVICE=uxc FAILS
             EXPECT "\"uxc\".*ucx" REJECT "app: ok")
product_test(unknown-name PROGRAM app ARGS ring SETTINGS ORIEL_ROUT=message
             EXPECT "ORIEL_ROUT is not.*ORIEL_ROUTE" "app: ok")
product_test(quiet PROGRAM app ARGS ring EXPECT "app: ok" REJECT "^[Oo]riel")
product_test(steps-aside PROGRAM app ARGS threads OPTIONS --device host SETTINGS ORIEL_LOG=info
             EXPECT "app: ok" REJECT "loaded device" "thread oriel")

# CMake would split a command at its semicolons, so this one has none.
set(on_rank_1 [[[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || export "$0" && exec "$@"]])
product_test(layer-on-one-rank STOCK FAILS EXPECT "^oriel.*profile:ucx" REJECT "app: ok"
             COMMAND sh -c "${on_rank_1}" ORIEL_DEVICE=profile:ucx ${ORIEL_LAUNCHER} ${app_${host}} ring)

product_test(stall PROGRAM app ARGS stall SETTINGS ORIEL_STALL_SECONDS=0.5
             EXPECT "MPI_Win_lock.*halo.x0a%s.*has waited.*rank 1.*held" "app: ok")

file(STRINGS /proc/self/status cpu REGEX "^Cpus_allowed_list")
string(REGEX MATCH "[0-9]+" cpu "${cpu}")
product_test(agent-pinned PROGRAM app ARGS threads SETTINGS ORIEL_AGENT_CPU=${cpu}
             ONCE "rank 1 thread oriel.*: 1 cpus from ${cpu}$")
product_test(agent-off PROGRAM app ARGS threads SETTINGS "ORIEL_AGENT= Off"
             EXPECT "rank 1 thread app" "app: ok" REJECT "thread oriel")

product_test(pool-keeps PROGRAM app ARGS pool RANKS 1 EXPECT "used 3[0-9] MiB, kept 3[0-9] MiB")
product_test(pool-capped PROGRAM app ARGS pool RANKS 1 SETTINGS ORIEL_POOL_KEEP=8M
             EXPECT "used 3[0-9] MiB, kept -?[0-8] MiB")

# Open MPI if it is there: MPICH 4.0 itself can hang in MPI_Finalize when its UCX has only TCP.
list(GET hosts -1 host)
product_test(mapped-route-refused COMMAND prlimit --fsize=4096 ${app_${host}} ring RANKS 4
             SETTINGS UCX_TLS=tcp,self OMPI_MCA_btl=self,tcp OMPI_MCA_osc=pt2pt
             ONCE "mapped route" EXPECT "app: ok")
