add_executable(oriel_bindings_tests rankset_test.cpp shape_test.cpp)
target_link_libraries(oriel_bindings_tests PRIVATE oriel_neutral GTest::gtest_main)
add_test(NAME unit.bindings COMMAND oriel_bindings_tests)
set_tests_properties(unit.bindings PROPERTIES LABELS unit TIMEOUT 120)
