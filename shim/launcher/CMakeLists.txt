add_executable(oriel_launcher main.c)
set_target_properties(oriel_launcher PROPERTIES
    OUTPUT_NAME oriel RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_BIN_DIR})
