add_executable(shmem_tests fork_test.cpp hooks_test.cpp mapping_test.cpp pool_test.cpp
               support.cpp system_test.cpp)
target_link_libraries(shmem_tests PRIVATE oriel_shmem oriel_front GTest::gtest)
target_link_options(shmem_tests PRIVATE LINKER:--no-as-needed
                    LINKER:--wrap=fallocate,--wrap=madvise,--wrap=munmap,--wrap=open)
# Optimising the tests would take longer than running them.
target_compile_options(shmem_tests PRIVATE -O0)

add_test(NAME unit.memory.parts COMMAND shmem_tests --gtest_filter=-*Concurrency.*)
add_test(NAME unit.memory.threads COMMAND shmem_tests --gtest_filter=*Concurrency.*)
set_tests_properties(unit.memory.parts PROPERTIES LABELS unit TIMEOUT 120)
set_tests_properties(unit.memory.threads PROPERTIES LABELS "unit;concurrency" TIMEOUT 120)
# As under the launcher, liboriel.so comes before AddressSanitizer's runtime, which hides mprotect.
set_tests_properties(unit.memory.parts PROPERTIES ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:oriel_front>")
