find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# One adapter for each PETSc. They share a file name, since PETSc makes the entry point's name from
# it, so each after the first goes into a folder named after its PETSc.
set(targets "")
foreach(prefix IN LISTS PAIRMAT_PETSC)
  set(target pairmat_petsc)
  set(folder "")
  set(up "")
  if(targets)
    get_filename_component(name ${prefix} NAME)
    set(target pairmat_${name})
    set(folder /${name})
    set(up /..)
  endif()
  pkg_check_modules(${target}_host REQUIRED IMPORTED_TARGET GLOBAL ${prefix}/lib/pkgconfig/PETSc.pc)
  # PETSc.pc leaves out the headers of the packages that PETSc was built with.
  file(STRINGS ${prefix}/lib/petsc/conf/petscvariables line REGEX "^PETSC_CC_INCLUDES")
  string(REGEX MATCHALL "/[^ ]+" includes "${line}")

  add_library(${target}_host INTERFACE)
  target_include_directories(${target}_host SYSTEM INTERFACE ${includes})
  target_link_libraries(${target}_host INTERFACE PkgConfig::${target}_host MPI::MPI_C)

  add_library(${target} SHARED ${sources})
  # HDF5 is not named here: its symbols come through libpetsc, so they are those of PETSc's own.
  target_link_libraries(${target} PUBLIC ${target}_host pairmat_api
                        PRIVATE pairmat nlohmann_json::nlohmann_json)
  # The adapter does next to none of the work, so it is built for a quick build.
  target_compile_options(${target} PRIVATE -O0)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME pairmat_petsc UNITY_BUILD ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib${folder}
    INSTALL_RPATH $ORIGIN${up} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}${folder} COMPONENT petsc)
  list(APPEND targets ${target})
endforeach()
set_property(GLOBAL PROPERTY PAIRMAT_PETSC_TARGETS ${targets})
