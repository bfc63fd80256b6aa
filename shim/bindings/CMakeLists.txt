include(FindAbis.cmake)

# The parts that know no MPI are built once.
add_library(oriel_neutral STATIC rankset.c shape.c siblings.c)
target_include_directories(oriel_neutral PUBLIC .)
target_link_libraries(oriel_neutral PUBLIC oriel_loader)

set(sources
    active.c attr.c datatype.c decode.c epoch.c errhandler.c error.c farewell.c fortran.c
    handles.c info.c members.c memory.c notify.c operation.c passive.c predefined.c progress.c
    request.c rma.c runtime.c standin.c window.c)
set(macro_mpich ORIEL_ABI_MPICH)
set(macro_ompi ORIEL_ABI_OMPI)
set(macro_abi ORIEL_ABI_STANDARD)

# On the fast paths, GCC would turn well-predicted branches into arithmetic and join small stores.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
    set_source_files_properties(operation.c passive.c rma.c PROPERTIES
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
