find_package(PkgConfig REQUIRED)
# Both libraries are loaded at first use, so only their headers and directories are needed here.
pkg_check_modules(UCX REQUIRED ucx>=1.13)
pkg_check_modules(PMIX QUIET pmix)
option(ORIEL_PMIX "Exchange addresses by PMIx in jobs that have a server" ${PMIX_FOUND})
if(ORIEL_PMIX)
    pkg_check_modules(PMIX REQUIRED pmix)
    set(unused_pmix absent)
else()
    set(unused_pmix client)
endif()

# Every instruction set must give the same sums, so none may fuse a multiply with an add.
add_library(oriel_ucx_kernels OBJECT data/kernels.c)
set(kernels oriel_ucx_kernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_library(oriel_ucx_kernels_avx2 OBJECT data/kernels.c)
    target_compile_definitions(oriel_ucx_kernels_avx2 PRIVATE ORIEL_KERNELS_AVX2)
    target_compile_options(oriel_ucx_kernels_avx2 PRIVATE -mavx2)
    list(APPEND kernels oriel_ucx_kernels_avx2)
endif()

# Each folder includes only ../common, ../shmem and those before it.
set(folders base data gpu progress lock transport wireup win proto sync api)
list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
list(FILTER sources EXCLUDE REGEX "/(data/kernels|wireup/pmix_${unused_pmix})\\.c$")

add_library(oriel_ucx_core STATIC ${sources} ../common/cursor.c ../common/stack.c)
foreach(kernel IN LISTS kernels)
    target_link_libraries(${kernel} PRIVATE oriel_headers)
    target_include_directories(${kernel} PRIVATE . ..)
    target_compile_options(${kernel} PRIVATE -ffp-contract=off)
    target_sources(oriel_ucx_core PRIVATE $<TARGET_OBJECTS:${kernel}>)
endforeach()
target_link_libraries(oriel_ucx_core PUBLIC oriel_shmem oriel_headers Threads::Threads ${CMAKE_DL_LIBS} rt)
target_include_directories(oriel_ucx_core PUBLIC .)
target_include_directories(oriel_ucx_core SYSTEM PUBLIC ${UCX_INCLUDE_DIRS})
target_include_directories(oriel_ucx_core SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})
target_compile_definitions(oriel_ucx_core PRIVATE
    ORIEL_UCX_LIBDIR="${UCX_LIBDIR}" ORIEL_PMIX_LIBDIR="${PMIX_LIBDIR}")

# A message passes through every folder, so calls are inlined across files. Tests skip that step.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
    target_compile_options(oriel_ucx_core PRIVATE -flto -ffat-lto-objects)
    target_link_options(oriel_ucx_core INTERFACE
        $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,-fno-lto,-flto=auto>)
endif()

add_library(oriel_ucx MODULE device.c)
target_link_libraries(oriel_ucx PRIVATE oriel_ucx_core)
target_link_options(oriel_ucx PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(oriel_ucx PROPERTIES
    PREFIX "" OUTPUT_NAME ucx LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ORIEL_DEVICES_DIR}")
install(TARGETS oriel_ucx LIBRARY DESTINATION "${ORIEL_DEVICES_DIR}")

if(ORIEL_TESTS)
    add_subdirectory(progress/tests)
    add_subdirectory(data/tests)
    add_subdirectory(lock/tests)
    add_subdirectory(tests)
endif()
