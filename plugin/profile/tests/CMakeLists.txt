add_executable(profile_tests profile_test.cpp)
target_include_directories(profile_tests PRIVATE ..)
target_link_libraries(profile_tests PRIVATE oriel_profile_objects GTest::gtest_main)
# The layer starts and reports once in a process, so its test has one to itself.
add_test(NAME unit.profile COMMAND profile_tests --gtest_filter=-Layer.*)
add_test(NAME unit.profile.layer COMMAND profile_tests --gtest_filter=Layer.*)
set_tests_properties(unit.profile PROPERTIES LABELS unit TIMEOUT 120)
set_tests_properties(unit.profile.layer PROPERTIES LABELS "unit;concurrency" TIMEOUT 120)
