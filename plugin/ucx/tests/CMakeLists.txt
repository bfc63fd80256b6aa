add_library(ucx_test_support OBJECT support.cpp ../device.c)
target_link_libraries(ucx_test_support PUBLIC oriel_ucx_core GTest::gtest)
# Optimising the tests would take longer than running them.
target_compile_options(ucx_test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_executable(ucx_tests
    apply_test.cpp capability_test.cpp cursor_test.cpp hints_test.cpp inbox_test.cpp
    regions_test.cpp runs_test.cpp table_test.cpp targets_test.cpp word_test.cpp)
target_link_libraries(ucx_tests PRIVATE ucx_test_support GTest::gtest_main)
add_executable(ucx_pair_tests pair_test.cpp)
target_link_libraries(ucx_pair_tests PRIVATE ucx_test_support)
add_executable(ucx_protocol_tests
    irregular_test.cpp protocol_test.cpp registration_test.cpp rig.c ../device.c)
target_link_options(ucx_protocol_tests PRIVATE
    LINKER:--wrap=oriel_page_watch_start,--wrap=oriel_page_watch_extent)
target_link_libraries(ucx_protocol_tests PRIVATE oriel_ucx_core GTest::gtest_main)
target_compile_options(ucx_protocol_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
add_executable(ucx_simulation simulation.c simulated_job.c ../device.c)
target_link_libraries(ucx_simulation PRIVATE oriel_ucx_core)
target_link_options(ucx_simulation PRIVATE
    LINKER:--wrap=oriel_ucp_plan,--wrap=oriel_ucp_start,--wrap=oriel_ucp_try_connect,--wrap=oriel_ucp_send)

function(add_device_test name labels settings)
    add_test(NAME unit.ucx.${name} COMMAND ${ARGN})
    set_tests_properties(unit.ucx.${name} PROPERTIES
        LABELS "${labels}" TIMEOUT 120 ENVIRONMENT "FI_TCP_IFACE=lo;${settings}")
endfunction()

add_device_test(parts unit "" ucx_tests --gtest_filter=-*Concurrency.*)
add_device_test(protocols unit "" ucx_protocol_tests)
add_device_test(threads "unit;concurrency" "" ucx_tests --gtest_filter=*Concurrency.*)
foreach(setting ROUTE=auto ROUTE=message ROUTE=rkey AGENT=off)
    add_device_test(pair.${setting} "unit;concurrency" ORIEL_${setting} ucx_pair_tests)
endforeach()
add_device_test(pair.rdma "unit;concurrency" UCX_TLS=tcp,self ucx_pair_tests --as-rdma-nodes)
add_device_test(simulation "unit;scale" GLIBC_TUNABLES=glibc.malloc.tcache_count=0
    ucx_simulation 17 1000 65536)

# libFuzzer comes with clang, whichever compiler builds the rest. It instruments every folder that
# reads a message, and takes the others as they were built.
file(GLOB fuzzed CONFIGURE_DEPENDS ../base/*.c ../data/*.c ../progress/*.c ../lock/*.c ../win/*.c
    ../proto/*.c ../sync/*.c ../api/dispatch.c ../transport/message.c ../device.c
    ../../common/cursor.c rig.c)
add_library(ucx_fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzz_layout.c fuzz_wire.c)
target_link_libraries(ucx_fuzz_sources PRIVATE oriel_ucx_core) # so that they are linted
find_program(ORIEL_CLANG clang)
if(NOT ORIEL_CLANG OR ORIEL_SANITIZE)
    message(STATUS "The fuzzers are left out: they need clang, and bring their own sanitizers")
    return()
endif()
set(flags -std=gnu11 -D_GNU_SOURCE -g -O1 -fsanitize=fuzzer,address,undefined
    -fno-sanitize-recover=all -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR}/..
    -I${PROJECT_SOURCE_DIR}/plugin ${UCX_CFLAGS})
file(GLOB headers ../*/*.h)
foreach(source IN LISTS fuzzed)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set(object fuzzed_${folder}_${name}.o)
    add_custom_command(OUTPUT ${object} COMMAND ${ORIEL_CLANG} ${flags} -c ${source} -o ${object}
        DEPENDS ${source} ${headers})
    list(APPEND objects ${object})
endforeach()
foreach(fuzzer wire layout)
    add_custom_command(OUTPUT fuzz_${fuzzer}
        COMMAND ${ORIEL_CLANG} ${flags} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz_${fuzzer}.c ${objects}
            $<TARGET_FILE:oriel_ucx_core> $<TARGET_FILE:oriel_shmem>
            $<TARGET_FILE:oriel_shmem_store> -o fuzz_${fuzzer}
        DEPENDS fuzz_${fuzzer}.c ${objects} oriel_ucx_core oriel_shmem)
    list(APPEND fuzzers fuzz_${fuzzer})
    add_test(NAME fuzz.${fuzzer}
        COMMAND ${CMAKE_CURRENT_BINARY_DIR}/fuzz_${fuzzer} -seed=1 -runs=100000 -max_len=256)
    set_tests_properties(fuzz.${fuzzer} PROPERTIES LABELS fuzz TIMEOUT 120)
endforeach()
add_custom_target(ucx_fuzzers ALL DEPENDS ${fuzzers})
