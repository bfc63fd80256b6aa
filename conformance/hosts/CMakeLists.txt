# One build of Oriel under every host and language, and beside its neighbours in the process.

set(debian_hosts mpich4 ompi4)
set(hosts_with_hooks ompi4 ompi5 mpich5 mvapich)
set(liboriel "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}/liboriel.so")
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

oriel_mpi_program(hosts-support SOURCES support.c)
foreach(name abi blocked_target file_io host_ucx large_count process traced)
    oriel_mpi_program(${name} SOURCES ${name}.c USES hosts-support LINK -ldl)
endforeach()
oriel_mpi_program(sessions SOURCES sessions.c USES hosts-support NATIVE)
oriel_mpi_program(tool SOURCES tool.c LINK -shared)
oriel_mpi_program(traced_with_tool SOURCES traced.c USES hosts-support tool)
oriel_mpi_program(fortran-peer SOURCES fortran_peer.c)
foreach(binding MPIF_H USE_MPI USE_MPI_F08)
    string(TOLOWER ${binding} name)
    oriel_mpi_program(fortran_${name} SOURCES windows.F90 USES fortran-peer hosts-support
                      FLAGS -D${binding} -ffree-line-length-none)
endforeach()

# Adds hosts.NAME.HOST. BOTH adds it on two nodes too, for Debian's hosts or in the full matrix.
function(host_test name host)
    cmake_parse_arguments(PARSE_ARGV 2 arg BOTH "" "")
    set(job HOST ${host} LABELS hosts ${arg_UNPARSED_ARGUMENTS})
    oriel_mpi_test(hosts.${name}.${host} ${job})
    if(arg_BOTH AND (host IN_LIST debian_hosts OR ORIEL_MATRIX STREQUAL full))
        oriel_mpi_test(hosts.${name}.${host}.two-nodes ${job} NODES 2)
    endif()
endfunction()

# Sets `out` to mpihost's answer, which is empty if it has none.
function(ask_mpihost question host out)
    execute_process(COMMAND "${ORIEL_MPIHOST}" ${question} ${host} OUTPUT_VARIABLE answer
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(${out} "${answer}" PARENT_SCOPE)
endfunction()

function(add_fortran_tests host)
    host_test(fortran-mpif-h ${host} PROGRAM fortran_mpif_h)
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/probe.f90" "use mpi\nend\n")
    execute_process(COMMAND "${ORIEL_MPIHOST}" fc ${host} -fsyntax-only probe.f90
                    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
                    RESULT_VARIABLE unreadable OUTPUT_QUIET ERROR_QUIET)
    if(unreadable)
        message(STATUS "No compiler here reads the Fortran modules of ${host}, so only mpif.h is "
                       "tested there; `ci/mpihost install ${host}` brings one")
        return()
    endif()
    host_test(fortran-use-mpi ${host} PROGRAM fortran_use_mpi)
    # Intel's runtime has no modules. MPICH's `mpi` fits it, but `mpi_f08` is not part of the ABI.
    if(NOT host STREQUAL impi)
        host_test(fortran-use-mpi-f08 ${host} BOTH PROGRAM fortran_use_mpi_f08)
    endif()
endfunction()

function(add_python_test host)
    set(owner ${host})
    if(host STREQUAL impi) # whose library has the name and the ABI of MPICH's
        set(owner mpich5)
        ask_mpihost(library ${host} library)
        set(banner EXPECT "^Intel")
    endif()
    ask_mpihost(python ${owner} python)
    if(NOT python)
        message(STATUS "No mpi4py with NumPy for ${host}, so Python is not tested there")
        return()
    endif()
    host_test(python ${host} BOTH ${banner}
              COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/windows.py" ${library})
endfunction()

function(add_tool_tests host)
    oriel_mpi_binary(tool ${host} tool)
    foreach(part traced hosts-support)
        oriel_mpi_objects(${part} ${host} objects)
        list(APPEND inputs ${objects})
    endforeach()
    oriel_mpi_link(traced_by_library ${host} cc "${inputs};${tool}" "" linked)
    add_dependencies(mpi.traced_by_library.${host} mpi.tool.${host})
    host_test(pmpi-linked ${host} COMMAND "${linked}")
    host_test(pmpi-preloaded ${host} PROGRAM traced SETTINGS "LD_PRELOAD=${tool}")
    if(host IN_LIST debian_hosts OR ORIEL_MATRIX STREQUAL full)
        host_test(pmpi-in-program ${host} PROGRAM traced_with_tool)
        host_test(pmpi-before-oriel ${host} PROGRAM traced STOCK
                  SETTINGS "LD_PRELOAD=${tool}:${liboriel}")
        host_test(pmpi-after-oriel ${host} PROGRAM traced STOCK
                  SETTINGS "LD_PRELOAD=${liboriel}:${tool}")
    endif()
endfunction()

foreach(host IN LISTS ORIEL_HOSTS ORIEL_ABI_HOST)
    add_test(NAME hosts.exports.${host}
             COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/exports.py"
                     "${ORIEL_MPIHOST}" ${host} "${liboriel}")
    set_tests_properties(hosts.exports.${host} PROPERTIES LABELS "hosts;${host}" TIMEOUT 60)
    ask_mpihost(library ${host} library)
    file(REAL_PATH "${library}" library)
    host_test(abi ${host} PROGRAM abi ARGS "${library}")
    host_test(large-count ${host} BOTH PROGRAM large_count)
    host_test(file-io ${host} PROGRAM file_io)
    host_test(process ${host} PROGRAM process)
    add_tool_tests(${host})
    if(host IN_LIST debian_hosts OR ORIEL_MATRIX STREQUAL full)
        host_test(no-window ${host} PROGRAM process ARGS no-window)
    endif()
    if(NOT host STREQUAL ompi4) # which predates sessions
        host_test(sessions ${host} BOTH PROGRAM sessions)
    endif()
    if(host IN_LIST hosts_with_hooks)
        host_test(progress-hook ${host} BOTH PROGRAM blocked_target SETTINGS ORIEL_AGENT=off)
    else()
        host_test(progress-agent ${host} BOTH PROGRAM blocked_target SETTINGS ORIEL_AGENT=on)
    endif()
    if(NOT host STREQUAL abi)
        add_fortran_tests(${host})
        add_python_test(${host})
    endif()
endforeach()

# Intel MPI has the standard ABI too, and runs the binary that was linked for MPICH's.
if(ORIEL_ABI_HOST AND impi IN_LIST ORIEL_HOSTS)
    oriel_mpi_binary(abi abi program)
    ask_mpihost(library impi library)
    cmake_path(GET library PARENT_PATH directory)
    host_test(standard-abi impi COMMAND "${program}" impi/lib/libmpi_abi
              SETTINGS "LD_LIBRARY_PATH=${directory}")
endif()

# Debian's MPICH always uses UCX. The others must be asked to, and conda-forge's bring a newer one.
set(ucx_on_mpich5 MPIR_CVAR_CH4_NETMOD=ucx)
set(ucx_on_ompi4 OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any)
set(ucx_on_ompi5 ${ucx_on_ompi4})
foreach(host mpich4 ompi4 mpich5 ompi5)
    if(host IN_LIST ORIEL_HOSTS)
        host_test(host-ucx ${host} BOTH PROGRAM host_ucx SETTINGS ${ucx_on_${host}})
    endif()
endforeach()

if(ompi4 IN_LIST ORIEL_HOSTS)
    host_test(file-io-romio ompi4 PROGRAM file_io SETTINGS OMPI_MCA_io=romio321)
endif()
if(mpich4 IN_LIST ORIEL_HOSTS)
    host_test(large-count-2gib mpich4 PROGRAM large_count ARGS long TIMEOUT 120)
endif()

set(debian_suffixes mpich openmpi)
foreach(host suffix IN ZIP_LISTS debian_hosts debian_suffixes)
    find_program(ORIEL_NWCHEM_${host} nwchem.${suffix})
    if(NOT ORIEL_NWCHEM_${host} OR NOT host IN_LIST ORIEL_HOSTS)
        message(STATUS "NWChem is not tested on ${host}: nwchem.${suffix} or the host is absent")
        continue()
    endif()
    # NWChem writes where it runs, and mpihost gives each job a TMPDIR of its own.
    host_test(nwchem ${host} TIMEOUT 120 SETTINGS ORIEL_LOG=info OMP_NUM_THREADS=1
              COMMAND sh -c [[cd "$TMPDIR" && exec "$0" "$1"]] "${ORIEL_NWCHEM_${host}}"
                      "${CMAKE_CURRENT_SOURCE_DIR}/water.nw"
              EXPECT "wire-up by" "Total DFT energy = +-76\\.420504[56]")
endforeach()

add_library(unknown_mpi SHARED unknown_mpi.c)
add_executable(on_unknown_mpi on_unknown_mpi.c)
target_link_libraries(on_unknown_mpi PRIVATE unknown_mpi)
# The shell reports the status, so that a crash cannot pass for a refusal.
add_test(NAME hosts.unknown-mpi
         COMMAND "${PROJECT_SOURCE_DIR}/conformance/cmake/verdict"
                 --once "[Oo]riel.*unknown_mpi" --once "^status 1$" --reject "stranger made" --
                 sh -c [["$@" || echo "status $?"]] sh "${ORIEL_LAUNCHER}"
                 $<TARGET_FILE:on_unknown_mpi>)
add_test(NAME hosts.unknown-mpi-stock
         COMMAND "${PROJECT_SOURCE_DIR}/conformance/cmake/verdict" --once "stranger made" --
                 env ORIEL_DEVICE=host "${ORIEL_LAUNCHER}" $<TARGET_FILE:on_unknown_mpi>)
set_tests_properties(hosts.unknown-mpi hosts.unknown-mpi-stock PROPERTIES LABELS hosts TIMEOUT 60)
