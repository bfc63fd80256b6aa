find_package(PkgConfig REQUIRED)
pkg_check_modules(UCX REQUIRED IMPORTED_TARGET ucx)
pkg_check_modules(PMIX REQUIRED IMPORTED_TARGET pmix)

# Every instruction set must give the same sums, so none may fuse a multiply with an add.
add_library(oriel_ucx_kernels OBJECT kernels.c)
set(kernels oriel_ucx_kernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_library(oriel_ucx_kernels_avx2 OBJECT kernels.c)
    target_compile_definitions(oriel_ucx_kernels_avx2 PRIVATE ORIEL_KERNELS_AVX2)
    target_compile_options(oriel_ucx_kernels_avx2 PRIVATE -mavx2)
    list(APPEND kernels oriel_ucx_kernels_avx2)
endif()

add_library(oriel_ucx_core STATIC
    active.c agent.c apply.c bootstrap.c copy.c cursor.c describe.c expose.c flush.c hints.c info.c
    landing.c link.c lock.c map.c mapping.c message.c peer.c pmix_client.c pool.c process.c
    progress.c records.c regions.c ring.c rkey.c rma.c runtime.c rwlock.c segment.c serve.c shared.c
    stall.c stream.c team.c transport.c window.c)
foreach(kernel IN LISTS kernels)
    target_link_libraries(${kernel} PRIVATE oriel_headers)
    target_compile_options(${kernel} PRIVATE -ffp-contract=off)
    target_sources(oriel_ucx_core PRIVATE $<TARGET_OBJECTS:${kernel}>)
endforeach()
target_include_directories(oriel_ucx_core INTERFACE .)
target_link_libraries(oriel_ucx_core
    PUBLIC oriel_headers PkgConfig::UCX Threads::Threads PRIVATE PkgConfig::PMIX)

add_library(oriel_ucx MODULE device.c)
target_link_libraries(oriel_ucx PRIVATE oriel_ucx_core)
target_link_options(oriel_ucx PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(oriel_ucx PROPERTIES
    PREFIX "" OUTPUT_NAME ucx LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ORIEL_DEVICES_DIR}"
    INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS oriel_ucx LIBRARY DESTINATION "${ORIEL_DEVICES_DIR}")

if(ORIEL_TESTS)
    add_subdirectory(tests)
endif()
