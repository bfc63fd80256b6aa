set(commit_header ${CMAKE_CURRENT_BINARY_DIR}/commit.h)
set(write_commit ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${commit_header}
    -P ${PROJECT_SOURCE_DIR}/ci/package/Commit.cmake)
execute_process(COMMAND ${write_commit}) # clang-tidy reads a tree that is only configured
add_custom_target(oriel_commit COMMAND ${write_commit} BYPRODUCTS ${commit_header}
                  COMMENT "Noting the commit" VERBATIM)

add_executable(oriel_launcher environment.c info.c main.c version.c)
add_dependencies(oriel_launcher oriel_commit)
target_link_libraries(oriel_launcher PRIVATE oriel_loader)
target_include_directories(oriel_launcher PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(oriel_launcher PRIVATE
    VERSION="${PROJECT_VERSION}" LIB_DIR="${ORIEL_LIB_DIR}"
    BINDINGS_DIR="${ORIEL_BINDINGS_DIR}" DEVICES_DIR="${ORIEL_DEVICES_DIR}")
set_target_properties(oriel_launcher PROPERTIES
    OUTPUT_NAME oriel RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_BIN_DIR})
install(TARGETS oriel_launcher DESTINATION ${ORIEL_BIN_DIR})

# The half of sanitizer.h that must be inside the program.
target_sources(oriel_front PRIVATE sanitizer.c)
