set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

set(nbody_test_arguments 500 20)

# Each example is one file and one test.
file(GLOB sources CONFIGURE_DEPENDS *.cpp c_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  # Unoptimised, since the library does their work.
  target_compile_options(${name} PRIVATE -O0)
  pairmat_leave_unsanitized(${name})
  target_link_libraries(${name} PRIVATE Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json)
  if(name MATCHES "^(eigen|c)_cg$")
    # These load the plugin themselves, so they get nothing but its headers.
    target_link_libraries(${name} PRIVATE pairmat_api)
    add_dependencies(${name} pairmat)
  else()
    target_link_libraries(${name} PRIVATE pairmat)
  endif()
  pairmat_add_test(example_${name} ${name} ${${name}_test_arguments})
endforeach()

set_target_properties(c_cg PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_cg PRIVATE -pedantic-errors)
# An old-style RPATH, which dlopen also follows from inside AddressSanitizer.
set_target_properties(c_cg PROPERTIES BUILD_RPATH $ORIGIN/../lib)
target_link_options(c_cg PRIVATE LINKER:--disable-new-dtags)

if(PAIRMAT_FORTRAN)
  add_executable(fortran_cg fortran_cg.f90)
  target_link_libraries(fortran_cg PRIVATE pairmat::fortran)
  pairmat_add_test(example_fortran_cg fortran_cg)
endif()

# tests/hosts runs this one, with its options.
if(PAIRMAT_PETSC)
  add_executable(petsc_solve petsc_solve.c)
  target_link_libraries(petsc_solve PRIVATE pairmat_petsc_host)
endif()

file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kernels/*)
foreach(kernel IN LISTS kernels)
  configure_file(${kernel} ${kernel} COPYONLY)
endforeach()
