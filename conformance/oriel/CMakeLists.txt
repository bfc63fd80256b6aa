# Oriel's own tests. Each folder registers its tests with oriel_test; see cmake/Tests.cmake.
include(cmake/Hosts.cmake)
include(cmake/Programs.cmake)
include(cmake/Tests.cmake)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# A folder may use the programs of those before it.
set(folders hosts scale product tools)
if(ORIEL_HOSTS)
    list(APPEND folders suite faults device dropin memory notify check aside gpu network verbs)
endif()
foreach(folder IN LISTS folders)
    add_subdirectory(${folder})
endforeach()
