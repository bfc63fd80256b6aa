# oriel_test, the one way to register a test.
#
#   oriel_test(GROUP/NAME (HOSTS host... | ONE_OF pool) (PROGRAM name | COMMAND word...) OPTION...)
#
# adds the MPI job GROUP/NAME.HOST, with the labels GROUP and HOST. HOSTS adds it for each of those
# that is installed. ONE_OF names a pool from Hosts.cmake, whose hosts take such tests in turn; with
# ORIEL_MATRIX=full each gets them all. A PROGRAM is built as Programs.cmake says. Exit status 77
# skips the test.
#
#   ARGS word...              for the program
#   RANKS n, NODES n          by default 2 and 1
#   SETTINGS NAME=VALUE...    set in the ranks
#   CONDITIONS word...        options of `ci/mpihost run`, such as a slow link
#   OPTIONS word...           options of the launcher
#   STOCK                     runs without the launcher
#   WRAPPER script            is given the job's command line to run
#
#   oriel_test(GROUP/NAME SCRIPT word... OPTION...)
#
# adds a command that is no MPI job itself. Both forms take:
#
#   TIMEOUT seconds           by default 60
#   LABELS label...           more labels
#   FAILS                     it must fail, before its timeout
#   EXPECT regex...           some line of its output must match each of these grep -E patterns
#   ONCE regex...             exactly one line must match each
#   REJECT regex...           no line may match any
#
#   oriel_test(verbs/NAME HOSTS host... (PROGRAM name | COMMAND word...) OPTION...)
#
# adds a job that needs an RDMA device. CTest leaves it to ci/verbs, which calls it NAME.HOST. It
# takes ARGS, RANKS, NODES, SETTINGS and TIMEOUT, and the columns that `ci/verbs --help` explains:
#
#   QUICK host...             where `ci/verbs --quick` runs it; by default nowhere
#   RUNS n                    by default 1
#   OUTPUT kind               by default `any`
set(ORIEL_MATRIX default CACHE STRING "Which MPI jobs CTest runs: default or full")
set(ORIEL_TEST_SETTINGS "" CACHE STRING "NAME=VALUE pairs to set in the ranks of every MPI test")
set(ORIEL_TEST_SLOWDOWN 1 CACHE STRING "Multiplies the timeout of every MPI test")

string(STRIP "${ORIEL_MATRIX}" ORIEL_MATRIX)
string(TOLOWER "${ORIEL_MATRIX}" ORIEL_MATRIX)
if(NOT ORIEL_MATRIX MATCHES "^(default|full)$")
    message(FATAL_ERROR "ORIEL_MATRIX is '${ORIEL_MATRIX}'; the choices are default and full")
endif()

set(ORIEL_LAUNCHER "${PROJECT_BINARY_DIR}/${ORIEL_BIN_DIR}/oriel")

# The table that ci/verbs reads, and the target that builds all that it runs.
set(verbs_table "${PROJECT_BINARY_DIR}/conformance/verbs-jobs")
file(WRITE "${verbs_table}" "")
add_custom_target(oriel_verbs_tests)
add_dependencies(oriel_verbs_tests oriel_front oriel_launcher oriel_ucx oriel_profile oriel_check
                 oriel_check_module)

# Sets `out` to the next host in the list named `pool`, or in the full matrix to all of them.
function(_oriel_take_turn pool out)
    get_property(turn GLOBAL PROPERTY oriel_turn_${pool})
    math(EXPR turn "0${turn} + 1")
    set_property(GLOBAL PROPERTY oriel_turn_${pool} ${turn})
    set(chosen ${${pool}})
    if(ORIEL_MATRIX STREQUAL full AND pool STREQUAL debian_hosts)
        set(chosen ${all_hosts})
    elseif(ORIEL_MATRIX STREQUAL "default" AND chosen)
        list(LENGTH chosen count)
        math(EXPR index "${turn} % ${count}")
        list(GET chosen ${index} chosen)
    endif()
    set(${out} ${chosen} PARENT_SCOPE)
endfunction()

# This and the next three functions read the arg_ variables of oriel_test, which calls them.
# Sets `out` to the words that go before a command whose output or failure is to be judged.
function(_oriel_verdict out)
    set(words "")
    if(arg_FAILS)
        set(words --fails)
    endif()
    foreach(kind EXPECT ONCE REJECT)
        string(TOLOWER --${kind} option)
        foreach(pattern IN LISTS arg_${kind})
            list(APPEND words ${option} "${pattern}")
        endforeach()
    endforeach()
    if(words)
        set(words "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/verdict" ${words} --)
    endif()
    set(${out} ${words} PARENT_SCOPE)
endfunction()

function(_oriel_add_script name group)
    _oriel_verdict(verdict)
    add_test(NAME ${name} COMMAND ${verdict} ${arg_SCRIPT})
    set(labels ${group} ${arg_LABELS})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${arg_TIMEOUT} LABELS "${labels}"
                         RESOURCE_LOCK mpihost)
endfunction()

function(_oriel_add_job name group host)
    set(command ${arg_COMMAND})
    if(arg_PROGRAM)
        oriel_mpi_binary(${arg_PROGRAM} ${host} command)
    endif()
    if(NOT arg_STOCK)
        list(PREPEND command "${ORIEL_LAUNCHER}" ${arg_OPTIONS})
    endif()
    math(EXPR seconds "${arg_TIMEOUT} * ${ORIEL_TEST_SLOWDOWN}")
    set(job "${ORIEL_MPIHOST}" run ${host} --nodes ${arg_NODES} --timeout ${seconds})
    list(APPEND job ${arg_CONDITIONS})
    foreach(setting IN LISTS ORIEL_TEST_SETTINGS arg_SETTINGS)
        list(APPEND job -x "${setting}")
    endforeach()
    _oriel_verdict(verdict)
    add_test(NAME ${name}.${host}
             COMMAND ${verdict} ${arg_WRAPPER} ${job} -n ${arg_RANKS} ${command} ${arg_ARGS})
    # The job's own timeout starts with its turn; CTest's also covers the wait for that turn.
    math(EXPR seconds "${seconds} + 600")
    set(labels mpi ${host} ${group} ${arg_LABELS})
    if(arg_NODES GREATER 1)
        list(APPEND labels nodes)
    endif()
    set_tests_properties(${name}.${host} PROPERTIES TIMEOUT ${seconds} LABELS "${labels}"
                         RESOURCE_LOCK mpihost SKIP_RETURN_CODE 77)
endfunction()

function(_oriel_add_verbs_job name host)
    if(arg_PROGRAM)
        oriel_mpi_binary(${arg_PROGRAM} ${host} unused)
        add_dependencies(oriel_verbs_tests mpi.${arg_PROGRAM}.${host})
    endif()
    set(quick -)
    if(host IN_LIST arg_QUICK)
        set(quick ${host})
    endif()
    string(REGEX REPLACE "^verbs/(.*)" "\\1" name ${name})
    string(JOIN " " row ${name} ${host} ${quick} ${arg_RUNS} ${arg_RANKS}x${arg_NODES}
           ${arg_TIMEOUT} ${arg_OUTPUT} ${arg_SETTINGS} ${arg_PROGRAM} ${arg_COMMAND} ${arg_ARGS})
    file(APPEND "${verbs_table}" "${row}\n")
endfunction()

function(oriel_test name)
    set(lists HOSTS COMMAND SCRIPT ARGS SETTINGS CONDITIONS OPTIONS LABELS EXPECT ONCE REJECT QUICK)
    cmake_parse_arguments(PARSE_ARGV 1 arg "STOCK;FAILS"
                          "ONE_OF;PROGRAM;RANKS;NODES;TIMEOUT;WRAPPER;RUNS;OUTPUT" "${lists}")
    if(DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "The test ${name} has stray words: ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT (arg_SCRIPT OR DEFINED "${arg_ONE_OF}" OR HOSTS IN_LIST ARGN))
        message(FATAL_ERROR "The test ${name} needs HOSTS, SCRIPT, or ONE_OF with a pool's name")
    endif()
    set(fields RANKS NODES TIMEOUT RUNS OUTPUT)
    set(defaults 2 1 60 1 any)
    foreach(field default IN ZIP_LISTS fields defaults)
        if(NOT arg_${field})
            set(arg_${field} ${default})
        endif()
    endforeach()
    string(REGEX MATCH "^[a-z]+" group ${name})
    if(arg_SCRIPT)
        _oriel_add_script(${name} ${group})
    elseif(arg_ONE_OF)
        _oriel_take_turn(${arg_ONE_OF} arg_HOSTS)
    endif()
    foreach(host IN LISTS arg_HOSTS)
        if(NOT host IN_LIST all_hosts)
            continue()
        elseif(group STREQUAL "verbs")
            _oriel_add_verbs_job(${name} ${host})
        else()
            _oriel_add_job(${name} ${group} ${host})
        endif()
    endforeach()
endfunction()
