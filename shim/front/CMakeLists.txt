add_library(oriel_front SHARED exports.c resolve.c)
set_target_properties(oriel_front PROPERTIES
    OUTPUT_NAME oriel
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_LIB_DIR})
target_link_libraries(oriel_front PRIVATE oriel_loader)
# Only an optimised build turns the exported functions into plain jumps.
set_source_files_properties(exports.c PROPERTIES COMPILE_OPTIONS -O2)
install(TARGETS oriel_front LIBRARY DESTINATION ${ORIEL_LIB_DIR})
