# What is installed besides the programs and libraries, and the Debian package. No installed file
# names the prefix, so an installation can be moved.
include(CMakePackageConfigHelpers)

set(templates ${CMAKE_CURRENT_LIST_DIR})
set(generated ${PROJECT_BINARY_DIR}/package)
configure_file(${templates}/oriel.pc.in ${generated}/oriel.pc @ONLY)
configure_file(${templates}/modulefile.in ${generated}/modulefile @ONLY)
configure_file(${PROJECT_SOURCE_DIR}/docs/oriel.1 ${generated}/oriel.1 @ONLY)
write_basic_package_version_file(${generated}/OrielConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)

install(DIRECTORY include/oriel shim/include/oriel DESTINATION include)
install(FILES ${templates}/OrielConfig.cmake ${generated}/OrielConfigVersion.cmake
        DESTINATION ${ORIEL_LIB_DIR}/cmake/Oriel)
install(FILES ${generated}/oriel.pc DESTINATION ${ORIEL_LIB_DIR}/pkgconfig)
install(FILES ${generated}/oriel.1 DESTINATION share/man/man1)
install(FILES ${generated}/modulefile DESTINATION share/modulefiles/oriel RENAME ${PROJECT_VERSION})
install(DIRECTORY docs/ DESTINATION share/doc/oriel FILES_MATCHING PATTERN *.md PATTERN *.svg)
install(FILES LICENSE DESTINATION share/doc/oriel RENAME copyright)

set(CPACK_PACKAGE_NAME oriel)
set(CPACK_PACKAGE_VENDOR "The Oriel developers")
set(CPACK_PACKAGE_CONTACT "The Oriel developers")
set(CPACK_PACKAGE_DESCRIPTION
    "Oriel replaces the one-sided routines of an installed MPI in unmodified
programs: mpiexec -n 4 oriel ./app")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# UCX and PMIx are loaded at first use, so dpkg-shlibdeps sees neither.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libucx0 (>= 1.13)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libpmix2, binutils")
# Oriel links to no MPI: it serves the one that the program brings.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpich | openmpi-bin")
include(CPack)
