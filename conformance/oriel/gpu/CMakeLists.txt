# GPU memory, on a mock of NVIDIA's driver.
file(GLOB mock_sources CONFIGURE_DEPENDS mock/*.c)
add_library(mock_cuda SHARED ${mock_sources})
target_include_directories(mock_cuda PUBLIC mock "${gpu_dir}")
target_link_libraries(mock_cuda PRIVATE pthread)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(on_mock SETTINGS CONFORMANCE_CUDA_DRIVER=$<TARGET_FILE:mock_cuda>)

# The suite's own objects, linked with the wrappers that move their memory.
set(includes "-I${gpu_dir}" "-I${CMAKE_CURRENT_SOURCE_DIR}/mock")
set(wrap_notified "${CMAKE_CURRENT_SOURCE_DIR}/wrap_notified.c")
gpu_wrap_flags(wraps ${gpu_wrap_sources} ${gpu_random_sources} "${wrap_notified}")
oriel_mpi_program(gpu_driver PLAIN SOURCES ${gpu_driver_sources} FLAGS ${harness_flags})
oriel_mpi_program(gpu_wrappers PLAIN SOURCES ${gpu_wrap_sources} FLAGS ${harness_flags})
set(wrapped LINK ${wraps} USES gpu_driver gpu_wrappers)
get_property(mains GLOBAL PROPERTY oriel_mpi_sweep_MAINS)
oriel_mpi_program(gpu_sweep SOURCES ../suite/sweep.c MAINS ${mains} ${wrapped}
                  FLAGS "-I${CMAKE_CURRENT_BINARY_DIR}/../suite")
oriel_mpi_program(gpu_random_model SOURCES ${gpu_random_sources} ${wrapped} random_model
                  FLAGS "-I${conformance_dir}/random")
oriel_mpi_program(gpu_notified WITH_ORIEL SOURCES wrap_notified.c ${wrapped} notified
                  FLAGS ${includes} "-I${CMAKE_CURRENT_SOURCE_DIR}/../notify")
oriel_mpi_program(put_times SOURCES "${gpu_dir}/put_times.c" USES gpu_driver)

oriel_mpi_program(gpu_support SOURCES support.c FLAGS ${includes})
set(own USES gpu_driver gpu_support FLAGS ${includes})
oriel_mpi_program(gpu_promises SOURCES access.c contexts.c copies.c failures.c mixes.c promises.c
                  ${own})
oriel_mpi_program(gpu_discovery SOURCES discovery.c ${own})
oriel_mpi_program(mock_is_strict ${own})

oriel_test(gpu/mock_is_strict ONE_OF debian_hosts PROGRAM mock_is_strict STOCK ${on_mock})

# The suite. Each rank takes the next of the mock's three devices, of which the last has no peer.
set(sweep PROGRAM gpu_sweep TIMEOUT 180 ${on_mock})
oriel_test(gpu/sweep.n2x1 HOSTS mpich4 ${sweep} ARGS --threads)
oriel_test(gpu/sweep.n2x2 HOSTS ompi4 ${sweep} NODES 2 ARGS --threads)
set(random PROGRAM gpu_random_model TIMEOUT 120 ${on_mock}
    ARGS --operations 10000 --refusals --transactions --notified --seed)
oriel_test(gpu/random.n3x1 HOSTS ompi4 ${random} 31 RANKS 3)
oriel_test(gpu/random.n2x2 HOSTS mpich4 ${random} 32 NODES 2)
oriel_test(gpu/random.n4x2 HOSTS ompi4 ${random} 33 RANKS 4 NODES 2)
oriel_test(gpu/random.message.n2x1 HOSTS ompi4 ${random} 34 SETTINGS ORIEL_ROUTE=message)
oriel_test(gpu/random.rkey.n2x2 HOSTS ompi4 ${random} 35 NODES 2 SETTINGS ORIEL_ROUTE=rkey)
oriel_test(gpu/notified.n2x1 HOSTS ompi4 PROGRAM gpu_notified ARGS --threads ${on_mock})
oriel_test(gpu/notified.n2x2 HOSTS mpich4 PROGRAM gpu_notified NODES 2 ${on_mock})
oriel_test(gpu/put_times ONE_OF debian_hosts PROGRAM put_times ${on_mock} EXPECT "^ +64 MiB ")

oriel_test(gpu/promises.n2x1 HOSTS mpich4 PROGRAM gpu_promises ${on_mock})
oriel_test(gpu/promises.n2x2 HOSTS ompi4 PROGRAM gpu_promises NODES 2 ${on_mock})
oriel_test(gpu/access.n4x2 HOSTS ompi4 PROGRAM gpu_promises ARGS access RANKS 4 NODES 2 ${on_mock})
oriel_test(gpu/discovery.n2x1 HOSTS ${debian_hosts} PROGRAM gpu_discovery ${on_mock})
oriel_test(gpu/discovery.n2x2 HOSTS ompi4 PROGRAM gpu_discovery NODES 2 ${on_mock})

foreach(library libamdhip64.so libhsa-runtime64.so.1 libze_loader.so.1)
    string(REGEX MATCH "^lib([^.]+)(.*)" unused ${library})
    set(name ${CMAKE_MATCH_1})
    add_library(stand_in_${name} MODULE stand_in.c)
    set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX ${CMAKE_MATCH_2}
                          LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    oriel_test(gpu/steps_aside.${name} ONE_OF debian_hosts PROGRAM gpu_discovery
               ARGS $<TARGET_FILE:stand_in_${name}> ONCE "^oriel" "steps aside")
endforeach()
