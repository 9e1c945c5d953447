# These need every host, which is how scripts/test configures.
if(PAIRMAT_PYTHON AND PAIRMAT_FORTRAN AND PAIRMAT_PETSC AND PAIRMAT_CLI)
  pairmat_add_pytest(hosts)
endif()
