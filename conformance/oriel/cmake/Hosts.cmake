# Finds the installed hosts, through ci/mpihost.
#
# ORIEL_HOSTS          the installed hosts, such as mpich4 and ompi5
# ORIEL_ABI_HOST       abi (MPICH 5's libmpi_abi) if it is installed; a host, but not in the above
# ORIEL_MPIHOST        the path of ci/mpihost
# all_hosts, debian_hosts, pmix_hosts, hydra_hosts, multi_node_hosts
#                      the pools that tests choose from
set(ORIEL_TEST_HOSTS "" CACHE STRING "Test only these hosts; empty means all that are installed")
set(ORIEL_MPIHOST "${PROJECT_SOURCE_DIR}/ci/mpihost")

# Sets `out` to mpihost's answer to the words that follow, which is empty if it has none.
function(oriel_ask_mpihost out)
    execute_process(COMMAND "${ORIEL_MPIHOST}" ${ARGN} OUTPUT_VARIABLE answer
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(${out} "${answer}" PARENT_SCOPE)
endfunction()

function(_oriel_list_hosts verb out)
    execute_process(COMMAND "${ORIEL_MPIHOST}" ${verb} OUTPUT_VARIABLE text
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[a-z0-9-]+" names "${text}")
    set(${out} ${names} PARENT_SCOPE)
endfunction()

function(_oriel_find_hosts)
    _oriel_list_hosts(list missing)
    _oriel_list_hosts(installed found)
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

set(all_hosts ${ORIEL_HOSTS} ${ORIEL_ABI_HOST})
set(debian_hosts "${ORIEL_HOSTS}")
list(FILTER debian_hosts INCLUDE REGEX "^(mpich4|ompi4)$")
if(NOT debian_hosts)
    set(debian_hosts "${ORIEL_HOSTS}")
endif()
set(pmix_hosts "${ORIEL_HOSTS}")
list(FILTER pmix_hosts INCLUDE REGEX "^ompi")
set(hydra_hosts "${ORIEL_HOSTS}")
list(FILTER hydra_hosts EXCLUDE REGEX "^ompi")
# Across nodes, MPICH 4.0's own MPI_Finalize often hangs when ranks share a core, with or without
# windows. So it runs there with two ranks only.
set(multi_node_hosts "${all_hosts}")
list(REMOVE_ITEM multi_node_hosts mpich4)
