if(PAIRMAT_PYTHON)
  pairmat_add_pytest(python)
endif()
