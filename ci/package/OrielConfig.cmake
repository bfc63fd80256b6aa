# find_package(Oriel) gives:
#   Oriel::device      the headers, for a device or layer; it links to nothing
#   Oriel::oriel       liboriel.so and <oriel/notify.h>, for a program to link ahead of its MPI
#   Oriel::launcher    the oriel program
#   Oriel_DEVICES_DIR  where this installation looks for devices by name
get_filename_component(_oriel_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_oriel_prefix "${_oriel_prefix}/../../.." ABSOLUTE)
set(Oriel_DEVICES_DIR "${_oriel_prefix}/lib/oriel/devices")

if(NOT TARGET Oriel::device)
    add_library(Oriel::device INTERFACE IMPORTED)
    set_target_properties(Oriel::device PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_oriel_prefix}/include")
    add_library(Oriel::oriel SHARED IMPORTED)
    set_target_properties(Oriel::oriel PROPERTIES
        IMPORTED_LOCATION "${_oriel_prefix}/lib/liboriel.so" IMPORTED_SONAME liboriel.so
        INTERFACE_INCLUDE_DIRECTORIES "${_oriel_prefix}/include")
    add_executable(Oriel::launcher IMPORTED)
    set_target_properties(Oriel::launcher PROPERTIES IMPORTED_LOCATION "${_oriel_prefix}/bin/oriel")
endif()
unset(_oriel_prefix)
