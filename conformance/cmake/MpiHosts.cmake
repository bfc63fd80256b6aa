# Builds and tests MPI programs on each installed host, through ci/mpihost.
#
# ORIEL_HOSTS          the installed hosts, such as mpich4 and ompi5
# ORIEL_ABI_HOST       abi (MPICH 5's libmpi_abi) if it is installed; a HOST, but not in the above
# ORIEL_MPIHOST        the path of ci/mpihost
# ORIEL_LAUNCHER       the path of the built launcher
include_guard(GLOBAL)

set(ORIEL_MATRIX default CACHE STRING "Which MPI jobs CTest runs: default or full")
set(ORIEL_TEST_HOSTS "" CACHE STRING "Test only these hosts; empty means all that are installed")
set(ORIEL_TEST_SETTINGS "" CACHE STRING "NAME=VALUE pairs to set in the ranks of every MPI test")
set(ORIEL_TEST_SLOWDOWN 1 CACHE STRING "Multiplies the timeout of every MPI test")

string(STRIP "${ORIEL_MATRIX}" ORIEL_MATRIX)
string(TOLOWER "${ORIEL_MATRIX}" ORIEL_MATRIX)
if(NOT ORIEL_MATRIX MATCHES "^(default|full)$")
    message(FATAL_ERROR "ORIEL_MATRIX is '${ORIEL_MATRIX}'; the choices are default and full")
endif()

set(ORIEL_MPIHOST "${PROJECT_SOURCE_DIR}/ci/mpihost")
set(ORIEL_LAUNCHER "${PROJECT_BINARY_DIR}/${ORIEL_BIN_DIR}/oriel")

function(_oriel_ask_mpihost verb out)
    execute_process(COMMAND "${ORIEL_MPIHOST}" ${verb} OUTPUT_VARIABLE text
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[a-z0-9-]+" names "${text}")
    set(${out} ${names} PARENT_SCOPE)
endfunction()

function(_oriel_find_hosts)
    _oriel_ask_mpihost(list missing)
    _oriel_ask_mpihost(installed found)
    list(REMOVE_ITEM missing "" ${found})
    if(missing)
        list(JOIN missing " " names)
        message(STATUS "MPI hosts not found, so not tested: ${names}")
    endif()
    if(ORIEL_TEST_HOSTS)
        string(REGEX MATCHALL "[^;, ]+" wanted "${ORIEL_TEST_HOSTS}")
        foreach(host IN LISTS wanted)
            if(NOT host IN_LIST found)
                message(FATAL_ERROR "ORIEL_TEST_HOSTS names '${host}'; installed are: ${found}")
            endif()
        endforeach()
        set(found ${wanted})
    endif()
    list(JOIN found " " names)
    message(STATUS "MPI hosts to test: ${names}")
    if(abi IN_LIST found)
        set(ORIEL_ABI_HOST abi PARENT_SCOPE)
        list(REMOVE_ITEM found abi)
    endif()
    set(ORIEL_HOSTS ${found} PARENT_SCOPE)
    set(ORIEL_MISSING_HOSTS ${missing} PARENT_SCOPE)
endfunction()
_oriel_find_hosts()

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

# oriel_mpi_program(NAME SOURCES file... [USES name...] [FLAGS flag...] [LINK flag...] [NATIVE])
#
# Declares a C or Fortran program; it is built only for the hosts that ask for it. C is compiled
# once per ABI, or with NATIVE against each host's own headers. Fortran is compiled per host.
# USES adds the C objects of other declarations, which need no main. With `LINK -shared` the
# result is a library.
function(oriel_mpi_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg NATIVE "" "SOURCES;USES;FLAGS;LINK")
    list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
    foreach(field SOURCES USES FLAGS LINK NATIVE)
        set_property(GLOBAL PROPERTY oriel_mpi_${name}_${field} ${arg_${field}})
    endforeach()
endfunction()

macro(_oriel_recall_program name)
    foreach(field SOURCES USES FLAGS LINK NATIVE)
        get_property(program_${field} GLOBAL PROPERTY oriel_mpi_${name}_${field})
    endforeach()
    if(NOT program_SOURCES)
        message(FATAL_ERROR "No oriel_mpi_program is named '${name}'")
    endif()
endmacro()

# Sets `out` to the object library with the program's C sources for this host, or to nothing.
function(oriel_mpi_objects name host out)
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

# Links `inputs` (files, and object libraries) for `host` with `compiler`, cc or fc.
function(oriel_mpi_link name host compiler inputs flags out)
    set(binary "${PROJECT_BINARY_DIR}/conformance/bin/${host}/${name}")
    set(${out} "${binary}" PARENT_SCOPE)
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/conformance/bin/${host}")
    set(files ${inputs})
    list(TRANSFORM files REPLACE "^(mpi-objects\\..*)" "$<TARGET_OBJECTS:\\1>")
    separate_arguments(common UNIX_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_EXE_LINKER_FLAGS}")
    get_directory_property(options LINK_OPTIONS)
    add_custom_command(OUTPUT "${binary}" DEPENDS ${inputs} ${files}
        COMMAND "${ORIEL_MPIHOST}" ${compiler} ${host} ${common} ${options} -o "${binary}"
                ${files} ${flags} -pthread -lm
        COMMENT "Linking ${name} for ${host}" COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(mpi.${name}.${host} ALL DEPENDS "${binary}")
endfunction()

# Builds a declared program for `host`, as the target mpi.NAME.HOST, and sets `out` to its path.
function(oriel_mpi_binary name host out)
    set(${out} "${PROJECT_BINARY_DIR}/conformance/bin/${host}/${name}" PARENT_SCOPE)
    if(TARGET mpi.${name}.${host})
        return()
    endif()
    _oriel_recall_program(${name})
    set(compiler cc)
    set(inputs ${program_SOURCES})
    list(FILTER inputs EXCLUDE REGEX "\\.[ch]$")
    if(inputs)
        set(compiler fc)
        set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules/${name}.${host}")
        file(MAKE_DIRECTORY "${modules}")
        list(APPEND program_LINK "-J${modules}" ${program_FLAGS})
    endif()
    foreach(part IN LISTS name program_USES)
        oriel_mpi_objects(${part} ${host} objects)
        list(APPEND inputs ${objects})
    endforeach()
    oriel_mpi_link(${name} ${host} ${compiler} "${inputs}" "${program_LINK}" unused)
endfunction()

# oriel_mpi_test(NAME HOST host (PROGRAM name | COMMAND word...) [ARGS word...]
#                [RANKS 2] [NODES 1] [TIMEOUT 60] [SETTINGS NAME=VALUE...] [LABELS label...]
#                [OPTIONS launcher-option...] [STOCK] [CONDITIONS mpihost-option...]
#                [FAILS] [EXPECT regex...] [ONCE regex...] [REJECT regex...])
#
# Runs a job through Oriel, or with STOCK without the launcher. The job must succeed, or with FAILS
# fail before its timeout. Some line of its output must match each EXPECT, exactly one line each
# ONCE, and no line any REJECT; these are grep -E patterns. Exit status 77 skips the test.
function(oriel_mpi_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "STOCK;FAILS" "HOST;PROGRAM;RANKS;NODES;TIMEOUT"
                          "COMMAND;ARGS;SETTINGS;LABELS;OPTIONS;CONDITIONS;EXPECT;ONCE;REJECT")
    set(fields RANKS NODES TIMEOUT)
    set(defaults 2 1 60)
    foreach(field default IN ZIP_LISTS fields defaults)
        if(NOT arg_${field})
            set(arg_${field} ${default})
        endif()
    endforeach()
    if(arg_PROGRAM)
        oriel_mpi_binary(${arg_PROGRAM} ${arg_HOST} arg_COMMAND)
    endif()
    if(NOT arg_STOCK)
        list(PREPEND arg_COMMAND "${ORIEL_LAUNCHER}" ${arg_OPTIONS})
    endif()
    math(EXPR seconds "${arg_TIMEOUT} * ${ORIEL_TEST_SLOWDOWN}")
    set(job "${ORIEL_MPIHOST}" run ${arg_HOST} --nodes ${arg_NODES} --timeout ${seconds}
        ${arg_CONDITIONS})
    foreach(setting IN LISTS ORIEL_TEST_SETTINGS arg_SETTINGS)
        list(APPEND job -x "${setting}")
    endforeach()
    set(verdict "")
    if(arg_FAILS)
        set(verdict --fails)
    endif()
    foreach(kind EXPECT ONCE REJECT)
        string(TOLOWER --${kind} option)
        foreach(pattern IN LISTS arg_${kind})
            list(APPEND verdict ${option} "${pattern}")
        endforeach()
    endforeach()
    if(verdict)
        list(PREPEND job "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/verdict" ${verdict} --)
    endif()
    add_test(NAME ${name} COMMAND ${job} -n ${arg_RANKS} ${arg_COMMAND} ${arg_ARGS})
    # The job's own timeout starts with its turn; CTest's also covers the wait for that turn.
    math(EXPR seconds "${seconds} + 600")
    set(labels mpi ${arg_HOST} ${arg_LABELS})
    if(arg_NODES GREATER 1)
        list(APPEND labels nodes)
    endif()
    set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds} LABELS "${labels}"
                         RESOURCE_LOCK mpihost SKIP_RETURN_CODE 77)
endfunction()
