include(FindAbis.cmake)

# The parts that know no MPI are built once.
add_library(oriel_neutral STATIC
    object/rankset.c datatype/flatten.c datatype/shape.c datatype/tabulate.c host/child.c
    host/library.c host/siblings.c)
file(RELATIVE_PATH launcher /${ORIEL_DEVICES_DIR} /${ORIEL_BIN_DIR}/oriel)
target_compile_definitions(oriel_neutral PRIVATE LAUNCHER_FROM_DEVICES="${launcher}")
target_include_directories(oriel_neutral PUBLIC . ../include)
target_link_libraries(oriel_neutral PUBLIC oriel_loader)

# A folder includes only those after it: observe, api, object, datatype, host.
set(sources
    observe/call.c observe/context.c observe/message.c observe/observe.c observe/requests.c
    observe/transfer.c
    api/absent_routines.c api/active.c api/attach.c api/attributes.c api/create.c api/errors.c
    api/flush.c api/fortran.c api/info.c api/intel_notify.c api/lifecycle.c api/memory.c
    api/operation.c api/passive.c api/properties.c api/completion.c api/rma.c api/spawn.c
    api/tools.c api/notify.c api/notify_counters.c api/notify_fortran.c api/forward.c api/polling.c
    object/attribute.c object/epoch.c object/errhandler.c object/misuse.c object/raise.c
    object/declined.c object/request.c object/window.c
    datatype/cache.c datatype/decode.c
    host/codes.c host/device.c host/finalize_barrier.c host/hints.c host/hook.c host/members.c
    host/opencoarrays.c host/predefined.c host/progress.c host/refusal.c host/runtime.c host/stop.c)
set(macro_mpich ORIEL_ABI_MPICH)
set(macro_ompi ORIEL_ABI_OMPI)
set(macro_abi ORIEL_ABI_STANDARD)

# On the fast paths, GCC would turn well-predicted branches into arithmetic and join small stores.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
    set_source_files_properties(api/flush.c api/operation.c api/passive.c api/rma.c PROPERTIES
        COMPILE_OPTIONS "--param=logical-op-non-short-circuit=0;-fno-tree-slp-vectorize")
endif()

foreach(abi ${ORIEL_ABIS})
    string(TOUPPER ${abi} upper)
    set(target oriel_bindings_${abi})
    add_library(${target} MODULE ${sources})
    set_target_properties(${target} PROPERTIES
        PREFIX ""
        OUTPUT_NAME bindings-${abi}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_BINDINGS_DIR})
    target_compile_definitions(${target} PRIVATE ${macro_${abi}})
    target_compile_options(${target} PRIVATE -fno-plt)
    target_include_directories(${target} SYSTEM PRIVATE ${ORIEL_${upper}_INCLUDE})
    target_link_libraries(${target} PRIVATE oriel_neutral)
    add_dependencies(oriel_front ${target})
    install(TARGETS ${target} LIBRARY DESTINATION ${ORIEL_BINDINGS_DIR})
endforeach()

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
