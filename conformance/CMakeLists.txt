# The conformance suite. Alone (cmake -S conformance) it builds against any MPI. Inside Oriel it
# runs through Oriel on every installed host, along with the tests of Oriel's own promises.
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
set(support_sources support/check.c support/operation.c support/process.c support/window.c
    support/workers.c)
file(GLOB random_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" random/*.c)

if(standalone)
    include(cmake/Standalone.cmake)
    return()
endif()

include(cmake/MpiHosts.cmake)
add_subdirectory(hosts)
add_subdirectory(scale)
add_subdirectory(install)
add_subdirectory(bench)
include(cmake/Programs.cmake)
if(ORIEL_HOSTS)
    include(cmake/Matrix.cmake)
    include(cmake/Faults.cmake)
    add_subdirectory(dropin)
    include(memory/Memory.cmake)
    include(verbs/Verbs.cmake)
    add_subdirectory(notify)
endif()
