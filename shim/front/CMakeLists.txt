add_library(oriel_front SHARED exports.c resolve.c)
set_target_properties(oriel_front PROPERTIES
    OUTPUT_NAME oriel
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR})
target_link_libraries(oriel_front PRIVATE oriel_loader)
# Link-time optimisation does not see the symbols that assembly defines.
set_source_files_properties(exports.c PROPERTIES COMPILE_OPTIONS -fno-lto)
install(TARGETS oriel_front LIBRARY DESTINATION ${ORIEL_LIB_DIR})
