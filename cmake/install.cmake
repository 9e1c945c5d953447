# The installed tree finds its parts by relative paths alone, so it can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pairmat)
set_target_properties(pairmat_api PROPERTIES EXPORT_NAME api)
if(SKBUILD)
  set(no_links NAMELINK_SKIP)  # A wheel would hold a link as a second copy.
endif()
install(TARGETS pairmat pairmat_api EXPORT pairmat LIBRARY ${no_links}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT pairmat NAMESPACE pairmat:: FILE pairmatTargets.cmake DESTINATION ${package_folder})
# The kernel headers are for editors: the library carries its own copy.
install(DIRECTORY solver_api/include/ kernels/include/ TYPE INCLUDE)
install(DIRECTORY solver_api/fortran DESTINATION ${CMAKE_INSTALL_DATADIR}/pairmat)

if(TARGET pairmat_cuda)
  install(TARGETS pairmat_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR})
  if(SKBUILD)
    # Where pip puts NVRTC 13 and 12.
    set_property(TARGET pairmat_cuda PROPERTY INSTALL_RPATH
                 $ORIGIN/../../nvidia/cu13/lib $ORIGIN/../../nvidia/cuda_nvrtc/lib)
  endif()
endif()
if(TARGET pairmat_cli)
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(pairmat_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
  install(TARGETS pairmat_cli)
endif()

write_basic_package_version_file(pairmatConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_package_config_file(cmake/pairmatConfig.cmake.in pairmatConfig.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_DATADIR)
install(FILES ${PROJECT_BINARY_DIR}/pairmatConfig.cmake ${PROJECT_BINARY_DIR}/pairmatConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/pairmat.pc.in pairmat.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pairmat.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The pairmat project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Dense matrices computed from pairs of points")
  set(CPACK_PACKAGE_DESCRIPTION "A library and a program that apply them on the GPU or the CPU.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
  # A PETSc adapter suits one PETSc build only, so it stays out of the package.
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} pairmat Unspecified /)
  include(CPack)
endif()
