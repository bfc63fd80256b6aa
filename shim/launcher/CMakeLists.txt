add_executable(oriel_launcher environment.c info.c main.c)
target_link_libraries(oriel_launcher PRIVATE oriel_loader)
target_compile_definitions(oriel_launcher PRIVATE
    VERSION="${PROJECT_VERSION}" LIB_DIR="${ORIEL_LIB_DIR}"
    BINDINGS_DIR="${ORIEL_BINDINGS_DIR}" DEVICES_DIR="${ORIEL_DEVICES_DIR}")
set_target_properties(oriel_launcher PROPERTIES
    OUTPUT_NAME oriel RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_BIN_DIR})
install(TARGETS oriel_launcher DESTINATION ${ORIEL_BIN_DIR})
