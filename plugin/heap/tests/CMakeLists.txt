if(ORIEL_SANITIZE)
    return() # the heap would step aside
endif()

add_library(heap_test_early SHARED early.c)
add_executable(heap_tests heap_test.cpp ../../shmem/tests/support.cpp)
target_link_libraries(heap_tests PRIVATE
    oriel_front oriel_heap heap_test_early oriel_shmem GTest::gtest)
target_link_options(heap_tests PRIVATE LINKER:--no-as-needed)
add_library(heap_test_deep MODULE deep.c)
add_dependencies(heap_tests heap_test_deep)
target_compile_definitions(heap_tests PRIVATE DEEP_LIBRARY="$<TARGET_FILE:heap_test_deep>")
target_include_directories(heap_tests PRIVATE ../../shmem/tests)
# Optimising would remove the calls under test.
target_compile_options(heap_tests PRIVATE -O0 -fno-builtin)

add_test(NAME unit.heap.serves COMMAND heap_tests --gtest_filter=Heap.*)
add_test(NAME unit.heap.keeps-nothing COMMAND heap_tests --gtest_filter=Heap.*)
set_tests_properties(unit.heap.keeps-nothing PROPERTIES ENVIRONMENT ORIEL_POOL_KEEP=0)
set_tests_properties(unit.heap.serves unit.heap.keeps-nothing PROPERTIES LABELS unit TIMEOUT 120)

# Another allocator, before the heap and behind it.
add_library(heap_test_rival SHARED rival.c)
add_dependencies(heap_tests heap_test_rival)
set(before "$<TARGET_FILE:heap_test_rival>:$<TARGET_FILE:oriel_heap>")
set(behind "$<TARGET_FILE:oriel_heap>:$<TARGET_FILE:heap_test_rival>")
foreach(order before behind)
    add_test(NAME unit.heap.rival-${order} COMMAND heap_tests --gtest_filter=Rival.*)
    set_tests_properties(unit.heap.rival-${order} PROPERTIES
        LABELS unit TIMEOUT 120 ENVIRONMENT "LD_PRELOAD=${${order}}")
endforeach()
