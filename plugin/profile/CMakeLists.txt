add_library(oriel_profile_objects OBJECT
    advice.c clock.c json.c layer.c ledger.c merge.c paths.c profile.c rules.c tally.c targets.c
    text.c)
target_link_libraries(oriel_profile_objects PUBLIC oriel_layer)

add_library(oriel_profile MODULE)
target_link_libraries(oriel_profile PRIVATE oriel_profile_objects)
set_target_properties(oriel_profile PROPERTIES
    PREFIX "" OUTPUT_NAME profile
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_DEVICES_DIR})
install(TARGETS oriel_profile DESTINATION ${ORIEL_DEVICES_DIR})

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
