add_library(oriel_heap SHARED blocks.c deepbind.c exports.c next.c)
target_link_libraries(oriel_heap PRIVATE oriel_shmem_store oriel_headers ${CMAKE_DL_LIBS})
# The compiler must not take these for the C library's own, and no lookup may wait for a first call.
target_compile_options(oriel_heap PRIVATE -fno-builtin-malloc -fno-builtin-calloc)
target_link_options(oriel_heap PRIVATE LINKER:-z,now LINKER:--hash-style=gnu)
set_target_properties(oriel_heap PROPERTIES
    OUTPUT_NAME oriel-heap LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR}")
install(TARGETS oriel_heap LIBRARY DESTINATION ${ORIEL_LIB_DIR})

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
