# One build of Oriel under every host and language, and beside its neighbours in the process.

# These run every variant of a test, such as the one on two nodes. The others run only the first.
set(thorough_hosts mpich4 ompi4)
if(ORIEL_MATRIX STREQUAL full)
    set(thorough_hosts ${all_hosts})
endif()
set(liboriel "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}/liboriel.so")

oriel_mpi_program(sessions NATIVE)
set(tool_styles by_pmpi by_next as_pmpi by_handle)
foreach(style IN LISTS tool_styles)
    string(TOUPPER ${style} macro)
    oriel_mpi_program(tool_${style} PLAIN SOURCES tool.c FLAGS -D${macro} LINK -shared)
    oriel_mpi_program(traced_with_${style} SOURCES traced.c USES tool_${style})
    oriel_mpi_program(traced_linked_${style} SOURCES traced.c LIBRARIES tool_${style})
endforeach()
oriel_mpi_program(fortran_peer)
foreach(binding MPIF_H USE_MPI USE_MPI_F08)
    string(TOLOWER ${binding} name)
    oriel_mpi_program(fortran_${name} SOURCES windows.F90 USES fortran_peer
                      FLAGS -D${binding} -ffree-line-length-none)
endforeach()

# Calls oriel_test, and for a thorough host does so again with two nodes.
function(on_one_node_and_two name host)
    oriel_test(${name} HOSTS ${host} ${ARGN})
    if(host IN_LIST thorough_hosts)
        oriel_test(${name}.n2x2 HOSTS ${host} ${ARGN} NODES 2)
    endif()
endfunction()

function(add_fortran_tests host)
    oriel_test(hosts/fortran-mpif-h HOSTS ${host} PROGRAM fortran_mpif_h)
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/probe.f90" "use mpi\nend\n")
    execute_process(COMMAND "${ORIEL_MPIHOST}" fc ${host} -fsyntax-only probe.f90
                    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
                    RESULT_VARIABLE unreadable OUTPUT_QUIET ERROR_QUIET)
    if(unreadable)
        message(STATUS "No compiler here reads the Fortran modules of ${host}, so only mpif.h is "
                       "tested there; `ci/mpihost install ${host}` brings one")
        return()
    endif()
    oriel_test(hosts/fortran-use-mpi HOSTS ${host} PROGRAM fortran_use_mpi)
    # Intel's runtime has no modules. MPICH's `mpi` fits it, but `mpi_f08` is not part of the ABI.
    if(NOT host STREQUAL impi)
        on_one_node_and_two(hosts/fortran-use-mpi-f08 ${host} PROGRAM fortran_use_mpi_f08)
    endif()
endfunction()

function(add_python_test host)
    set(owner ${host})
    if(host STREQUAL impi) # whose library has the name and the ABI of MPICH's
        set(owner mpich5)
        oriel_ask_mpihost(library library ${host})
        set(banner EXPECT "^Intel")
    endif()
    oriel_ask_mpihost(python python ${owner})
    if(NOT python)
        message(STATUS "No mpi4py with NumPy for ${host}, so Python is not tested there")
        return()
    endif()
    on_one_node_and_two(hosts/python ${host} ${banner}
                        COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/windows.py" ${library})
endfunction()

# The launcher puts Oriel ahead of a preloaded tool.
function(add_tool_tests host style)
    set(name hosts/tool.${style})
    oriel_mpi_binary(tool_${style} ${host} tool)
    oriel_test(${name}.linked HOSTS ${host} TIMEOUT 30 PROGRAM traced_linked_${style})
    oriel_test(${name}.preloaded HOSTS ${host} TIMEOUT 30 PROGRAM traced
               SETTINGS "LD_PRELOAD=${tool}")
    if(host IN_LIST thorough_hosts)
        oriel_test(${name}.in-program HOSTS ${host} TIMEOUT 30 PROGRAM traced_with_${style})
        oriel_test(${name}.before-oriel HOSTS ${host} TIMEOUT 30 PROGRAM traced STOCK
                   SETTINGS "LD_PRELOAD=${tool}:${liboriel}")
    endif()
endfunction()

foreach(host IN LISTS all_hosts)
    oriel_test(hosts/exports.${host} LABELS ${host}
               SCRIPT "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/exports.py"
                      "${ORIEL_MPIHOST}" ${host} "${liboriel}")
    oriel_ask_mpihost(library library ${host})
    file(REAL_PATH "${library}" library)
    oriel_test(hosts/abi HOSTS ${host} PROGRAM abi ARGS "${library}" SETTINGS ORIEL_RULES=strict)
    on_one_node_and_two(hosts/large-count ${host} PROGRAM large_count)
    oriel_test(hosts/file-io HOSTS ${host} PROGRAM file_io)
    oriel_test(hosts/process HOSTS ${host} PROGRAM process)
    foreach(style IN LISTS tool_styles)
        if(host IN_LIST thorough_hosts OR style MATCHES "pmpi")
            add_tool_tests(${host} ${style})
        endif()
    endforeach()
    if(host IN_LIST thorough_hosts)
        oriel_test(hosts/no-window HOSTS ${host} PROGRAM process ARGS no-window)
    endif()
    if(NOT host STREQUAL ompi4) # which predates sessions
        on_one_node_and_two(hosts/sessions ${host} PROGRAM sessions)
    endif()
    on_one_node_and_two(hosts/progress-hook ${host} PROGRAM blocked_target SETTINGS ORIEL_AGENT=off)
    if(NOT host STREQUAL abi)
        add_fortran_tests(${host})
        add_python_test(${host})
    endif()
endforeach()

# Intel MPI has the standard ABI too, and runs the binary that was linked for MPICH's.
if(ORIEL_ABI_HOST AND impi IN_LIST ORIEL_HOSTS)
    oriel_mpi_binary(abi abi program)
    oriel_ask_mpihost(library library impi)
    cmake_path(GET library PARENT_PATH directory)
    oriel_test(hosts/standard-abi HOSTS impi COMMAND "${program}" impi/lib/libmpi_abi
               SETTINGS "LD_LIBRARY_PATH=${directory}")
endif()

# Debian's MPICH always uses UCX. The others must be asked to, and conda-forge's bring a newer one.
set(ucx_on_mpich5 MPIR_CVAR_CH4_NETMOD=ucx)
set(ucx_on_ompi4 OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any)
set(ucx_on_ompi5 ${ucx_on_ompi4})
foreach(host mpich4 ompi4 mpich5 ompi5)
    on_one_node_and_two(hosts/host-ucx ${host} PROGRAM host_ucx SETTINGS ${ucx_on_${host}})
endforeach()

oriel_test(hosts/file-io-romio HOSTS ompi4 PROGRAM file_io SETTINGS OMPI_MCA_io=romio321)
oriel_test(hosts/large-count-2gib HOSTS mpich4 PROGRAM large_count ARGS long TIMEOUT 120)

set(nwchem_hosts mpich4 ompi4)
set(nwchem_suffixes mpich openmpi)
foreach(host suffix IN ZIP_LISTS nwchem_hosts nwchem_suffixes)
    find_program(ORIEL_NWCHEM_${host} nwchem.${suffix})
    if(NOT ORIEL_NWCHEM_${host} OR NOT host IN_LIST ORIEL_HOSTS)
        message(STATUS "NWChem is not tested on ${host}: nwchem.${suffix} or the host is absent")
        continue()
    endif()
    # NWChem writes where it runs, and mpihost gives each job a TMPDIR of its own.
    oriel_test(hosts/nwchem HOSTS ${host} TIMEOUT 120 SETTINGS ORIEL_LOG=info OMP_NUM_THREADS=1
               COMMAND sh -c [[cd "$TMPDIR" && exec "$0" "$1"]] "${ORIEL_NWCHEM_${host}}"
                       "${CMAKE_CURRENT_SOURCE_DIR}/water.nw"
               EXPECT "wire-up by" "Total DFT energy = +-76\\.420504[56]")
endforeach()

add_library(unknown_mpi SHARED unknown_mpi.c)
add_executable(on_unknown_mpi on_unknown_mpi.c)
target_link_libraries(on_unknown_mpi PRIVATE unknown_mpi)
oriel_test(hosts/unknown-mpi SCRIPT "${ORIEL_LAUNCHER}" $<TARGET_FILE:on_unknown_mpi>
           ONCE "^oriel" "steps aside.*unknown_mpi" "stranger made")
oriel_test(hosts/unknown-mpi-report
           SCRIPT "${ORIEL_LAUNCHER}" --report $<TARGET_FILE:on_unknown_mpi>
           ONCE "^oriel" "steps aside.*no report.*unknown_mpi" "stranger made")
# The shell reports the status, so that a crash cannot pass for a refusal.
oriel_test(hosts/unknown-mpi-named
           SCRIPT sh -c [["$@" || echo "status $?"]] sh "${ORIEL_LAUNCHER}" --device ucx
                  $<TARGET_FILE:on_unknown_mpi>
           ONCE "[Oo]riel.*unknown_mpi" "^status 1$" REJECT "stranger made")
oriel_test(hosts/unknown-mpi-stock ONCE "stranger made"
           SCRIPT env ORIEL_DEVICE=host "${ORIEL_LAUNCHER}" $<TARGET_FILE:on_unknown_mpi>)
