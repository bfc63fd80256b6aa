# Builds MPI programs for each host that a test runs them on.

# The oldest installed host whose mpi.h makes objects that `host` can link.
function(_oriel_header_host host out)
    set(older ${host})
    if(host MATCHES "^(mpich5|impi|mvapich)$")
        set(older mpich4)
    elseif(host STREQUAL ompi5)
        set(older ompi4)
    endif()
    if(NOT older IN_LIST ORIEL_HOSTS)
        set(older ${host})
    endif()
    set(${out} ${older} PARENT_SCOPE)
endfunction()

# An interface target with the host's headers, which its own compiler is asked to find.
function(oriel_mpi_headers host out)
    set(${out} mpi-headers.${host} PARENT_SCOPE)
    if(TARGET mpi-headers.${host})
        return()
    endif()
    execute_process(COMMAND "${ORIEL_MPIHOST}" cc ${host} -M -include mpi.h -x c /dev/null
                    OUTPUT_VARIABLE files COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "((\\\\ |[^ \n])+)/mpi\\.h" unused "${files}")
    string(REPLACE "\\ " " " directory "${CMAKE_MATCH_1}")
    add_library(mpi-headers.${host} INTERFACE)
    target_include_directories(mpi-headers.${host} SYSTEM INTERFACE "${directory}")
    if(host STREQUAL abi)
        target_compile_definitions(mpi-headers.${host} INTERFACE MPI_ABI)
    endif()
endfunction()

# oriel_mpi_program(NAME [SOURCES file...] [PLAIN] [NATIVE] [WITH_ORIEL] [FLAGS flag...]
#                   [LINK flag...] [USES name...] [MAINS name...] [LIBRARIES name...])
#
# Declares a C, C++ or Fortran program; it is built only for the hosts that ask for it. A program that is
# just NAME.c and the harness, in the folder that first asks for it, needs no declaration.
#
# SOURCES     by default NAME.c. C is compiled once per ABI, and the others per host.
# PLAIN       leaves out the harness, which is conformance/support and conformance/oriel/support
# NATIVE      compiles C against each host's own headers
# WITH_ORIEL  gives it Oriel's installed headers and links it to liboriel
# LINK        flags for the linker; with -shared the result is a library
# USES        adds the C objects of other declarations, which need no main
# MAINS       adds the objects of other programs, each with its main renamed to main_of_NAME
# LIBRARIES   links it to other declarations that are libraries
function(oriel_mpi_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "PLAIN;NATIVE;WITH_ORIEL" ""
                          "SOURCES;FLAGS;LINK;USES;MAINS;LIBRARIES")
    get_property(is_declared GLOBAL PROPERTY oriel_mpi_${name}_SOURCES SET)
    if(is_declared)
        message(FATAL_ERROR "Two programs are named '${name}'")
    endif()
    if(NOT arg_SOURCES)
        set(arg_SOURCES ${name}.c)
    endif()
    list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
    if(NOT arg_PLAIN)
        list(APPEND arg_USES harness)
        list(PREPEND arg_FLAGS ${harness_flags})
    endif()
    if(arg_WITH_ORIEL)
        set(library "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}")
        list(APPEND arg_FLAGS "-I${PROJECT_SOURCE_DIR}/shim/include")
        list(APPEND arg_LINK "-L${library}" "-Wl,-rpath,${library}" -loriel)
    endif()
    foreach(field IN LISTS program_fields)
        set_property(GLOBAL PROPERTY oriel_mpi_${name}_${field} ${arg_${field}})
    endforeach()
endfunction()

set(program_fields SOURCES NATIVE WITH_ORIEL FLAGS LINK USES MAINS LIBRARIES)
set(harness_folders "${conformance_dir}/support" "${conformance_dir}/oriel/support")
list(TRANSFORM harness_folders PREPEND -I OUTPUT_VARIABLE harness_flags)
list(APPEND harness_flags -O1)
list(TRANSFORM harness_folders APPEND /*.c OUTPUT_VARIABLE harness_patterns)
file(GLOB harness_sources CONFIGURE_DEPENDS ${harness_patterns})
oriel_mpi_program(harness PLAIN SOURCES ${harness_sources} FLAGS ${harness_flags})

macro(_oriel_recall_program name)
    foreach(field IN LISTS program_fields)
        get_property(program_${field} GLOBAL PROPERTY oriel_mpi_${name}_${field})
    endforeach()
    if(NOT program_SOURCES)
        message(FATAL_ERROR "No program is named '${name}', and there is no ${name}.c here")
    endif()
endmacro()

# Sets `out` to the object library with the program's C sources for this host, or to nothing.
function(_oriel_objects name host out)
    _oriel_recall_program(${name})
    list(FILTER program_SOURCES INCLUDE REGEX "\\.c$")
    set(${out} "" PARENT_SCOPE)
    if(NOT program_SOURCES)
        return()
    endif()
    if(NOT program_NATIVE)
        _oriel_header_host(${host} host)
    endif()
    set(target mpi-objects.${name}.${host})
    set(${out} ${target} PARENT_SCOPE)
    if(NOT TARGET ${target})
        oriel_mpi_headers(${host} headers)
        add_library(${target} OBJECT EXCLUDE_FROM_ALL ${program_SOURCES})
        set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET default)
        target_link_libraries(${target} PRIVATE ${headers})
        target_compile_options(${target} PRIVATE ${program_FLAGS})
    endif()
endfunction()

# Sets `out` to a copy of the program's object in which main is main_of_NAME.
function(_oriel_renamed_object name host out)
    _oriel_objects(${name} ${host} objects)
    set(renamed "${CMAKE_CURRENT_BINARY_DIR}/renamed/${name}.${host}.o")
    set(${out} "${renamed}" PARENT_SCOPE)
    file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/renamed")
    add_custom_command(OUTPUT "${renamed}" DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
        COMMAND "${CMAKE_OBJCOPY}" --redefine-sym main=main_of_${name}
                $<TARGET_OBJECTS:${objects}> "${renamed}"
        COMMENT "Renaming the main of ${name} for ${host}" VERBATIM)
endfunction()

# Links `inputs` (files, and object libraries) for `host` with `compiler`, cc, cxx or fc.
function(_oriel_link binary host compiler inputs flags)
    cmake_path(GET binary FILENAME name)
    cmake_path(GET binary PARENT_PATH directory)
    file(MAKE_DIRECTORY "${directory}")
    set(files ${inputs})
    list(TRANSFORM files REPLACE "^(mpi-objects\\..*)" "$<TARGET_OBJECTS:\\1>")
    separate_arguments(common UNIX_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}")
    get_directory_property(options LINK_OPTIONS)
    add_custom_command(OUTPUT "${binary}" DEPENDS ${inputs} ${files}
        COMMAND "${ORIEL_MPIHOST}" ${compiler} ${host} ${common} ${options} -o "${binary}"
                ${files} ${flags} -pthread -ldl -lm
        COMMENT "Linking ${name} for ${host}" COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(mpi.${name}.${host} ALL DEPENDS "${binary}")
endfunction()

# Builds a program for `host`, as the target mpi.NAME.HOST, and sets `out` to its path.
function(oriel_mpi_binary name host out)
    set(binary "${PROJECT_BINARY_DIR}/conformance/bin/${host}/${name}")
    set(${out} "${binary}" PARENT_SCOPE)
    get_property(sources GLOBAL PROPERTY oriel_mpi_${name}_SOURCES)
    set(beside "${CMAKE_CURRENT_SOURCE_DIR}/${name}.c")
    if(EXISTS "${beside}" AND NOT beside IN_LIST sources)
        oriel_mpi_program(${name})
    endif()
    if(TARGET mpi.${name}.${host})
        return()
    endif()
    _oriel_recall_program(${name})
    set(compiler cc)
    set(inputs ${program_SOURCES})
    list(FILTER inputs EXCLUDE REGEX "\\.[ch]$")
    if(inputs MATCHES "\\.cpp$")
        set(compiler cxx)
    elseif(inputs)
        set(compiler fc)
        set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules/${name}.${host}")
        file(MAKE_DIRECTORY "${modules}")
        list(APPEND program_LINK "-J${modules}" ${program_FLAGS})
    endif()
    foreach(part IN LISTS name program_USES)
        _oriel_objects(${part} ${host} objects)
        list(APPEND inputs ${objects})
    endforeach()
    foreach(part IN LISTS program_MAINS)
        _oriel_renamed_object(${part} ${host} object)
        list(APPEND inputs "${object}")
    endforeach()
    foreach(part IN LISTS program_LIBRARIES)
        oriel_mpi_binary(${part} ${host} library)
        list(APPEND inputs "${library}")
    endforeach()
    _oriel_link("${binary}" ${host} ${compiler} "${inputs}" "${program_LINK}")
    foreach(part IN LISTS program_LIBRARIES)
        add_dependencies(mpi.${name}.${host} mpi.${part}.${host})
    endforeach()
    if(program_WITH_ORIEL)
        add_dependencies(mpi.${name}.${host} oriel_front)
    endif()
endfunction()
