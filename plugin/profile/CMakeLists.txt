add_library(oriel_profile_objects OBJECT
    advice.c clock.c json.c layer.c ledger.c merge.c profile.c quote.c tally.c targets.c text.c)
target_link_libraries(oriel_profile_objects PUBLIC oriel_headers Threads::Threads)

add_library(oriel_profile MODULE)
target_link_libraries(oriel_profile PRIVATE oriel_profile_objects)
set_target_properties(oriel_profile PROPERTIES
    PREFIX "" OUTPUT_NAME profile
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORIEL_DEVICES_DIR})
install(TARGETS oriel_profile DESTINATION ${ORIEL_DEVICES_DIR})

if(ORIEL_TESTS)
    add_executable(profile_tests tests/profile_test.cpp)
    target_include_directories(profile_tests PRIVATE .)
    target_link_libraries(profile_tests PRIVATE oriel_profile_objects GTest::gtest_main)
    # The layer starts and reports once in a process, so its test has one to itself.
    add_test(NAME unit.profile COMMAND profile_tests --gtest_filter=-Layer.*)
    add_test(NAME unit.profile.layer COMMAND profile_tests --gtest_filter=Layer.*)
    set_tests_properties(unit.profile PROPERTIES LABELS unit TIMEOUT 120)
    set_tests_properties(unit.profile.layer PROPERTIES LABELS "unit;concurrency" TIMEOUT 120)
endif()
