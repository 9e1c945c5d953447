# A .mod file suits one compiler only, so an installed pairmat compiles these sources again, with
# this same file, in the project that uses them.
add_library(pairmat_fortran STATIC pairmat_c.f90 pairmat_arrays.f90 pairmat_operators.f90
                                   pairmat_solves.f90 pairmat.F90)
add_library(pairmat::fortran ALIAS pairmat_fortran)
set_target_properties(pairmat_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON
                      Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(pairmat_fortran PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_link_libraries(pairmat_fortran PUBLIC pairmat::pairmat)
