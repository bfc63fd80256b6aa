# The conformance suite, which judges any MPI. Alone (cmake -S conformance) it builds against the
# one that FindMPI finds, and test NAME is the program bin/NAME. Inside Oriel, oriel/ runs it
# through Oriel on every installed host, along with the tests of Oriel's own promises.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    set(standalone ON)
endif()
cmake_minimum_required(VERSION 3.20)
if(standalone)
    project(OrielConformance LANGUAGES C)
endif()

# Each file in these directories is one program, and its directory is its label.
file(GLOB rules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     standard/*.c errors/*.c beyond/*.c)
file(GLOB size_rules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" size/*.c)
list(TRANSFORM rules REPLACE "\\.c$" "")
list(TRANSFORM size_rules REPLACE "\\.c$" "")
file(GLOB random_sources CONFIGURE_DEPENDS random/*.c)
include(gpu/Sources.cmake)

if(NOT standalone)
    set(conformance_dir "${CMAKE_CURRENT_SOURCE_DIR}")
    add_subdirectory(oriel)
    return()
endif()

set(CONFORMANCE_LAUNCH "" CACHE STRING
    "The words that go before each program, as a list; by default mpiexec with two ranks")
set(CONFORMANCE_TIMEOUT 120 CACHE STRING "Seconds that one program may take")
option(CONFORMANCE_GPU "Put windows and buffers in CUDA memory" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
enable_testing()

set(launch ${CONFORMANCE_LAUNCH})
if(NOT launch)
    set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS})
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(support STATIC ${support_sources})
target_include_directories(support PUBLIC support)
target_compile_definitions(support PUBLIC _GNU_SOURCE)
target_link_libraries(support PUBLIC MPI::MPI_C Threads::Threads m)

set(harness support)
if(CONFORMANCE_GPU)
    add_library(cuda_driver STATIC ${gpu_driver_sources})
    target_include_directories(cuda_driver PUBLIC gpu random)
    target_link_libraries(cuda_driver PUBLIC support ${CMAKE_DL_LIBS})
    add_executable(put_times gpu/put_times.c)
    target_link_libraries(put_times PRIVATE cuda_driver)
    set_target_properties(put_times PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin/gpu)

    gpu_wrap_flags(flags ${gpu_wrap_sources} ${gpu_random_sources})
    add_library(on_gpu OBJECT ${gpu_wrap_sources})
    target_link_libraries(on_gpu PUBLIC cuda_driver)
    target_link_options(on_gpu INTERFACE ${flags})
    set(harness on_gpu)
    list(APPEND random_sources ${gpu_random_sources})
    # These measure the memory of the process, which the copies of its windows would swell.
    set(size_rules "")
endif()

function(add_program path)
    get_filename_component(group ${path} DIRECTORY)
    get_filename_component(name ${path} NAME)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE ${harness})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin/${group})
    add_test(NAME ${path} COMMAND ${launch} $<TARGET_FILE:${name}>)
    set_tests_properties(${path} PROPERTIES LABELS ${group} TIMEOUT ${CONFORMANCE_TIMEOUT}
                         SKIP_RETURN_CODE 77)
endfunction()

foreach(rule IN LISTS rules size_rules)
    add_program(${rule} ${rule}.c)
endforeach()
add_program(random/random_model ${random_sources})
