# The parts that need no MPI and no signal.
file(GLOB tested CONFIGURE_DEPENDS ../base/*.c ../order/*.c ../race/*.c)
add_executable(check_tests decode_test.cpp history_test.cpp spans_test.cpp touch_test.cpp ${tested}
    ../watch/decode.c ../../common/cursor.c)
target_include_directories(check_tests PRIVATE .. ../..)
target_link_libraries(check_tests PRIVATE oriel_headers GTest::gtest_main)
add_test(NAME unit.check COMMAND check_tests)
set_tests_properties(unit.check PROPERTIES LABELS unit TIMEOUT 120)
