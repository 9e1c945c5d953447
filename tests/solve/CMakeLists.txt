pairmat_test(solve_test
  SOURCES krylov_test.cpp outcomes_test.cpp preconditioner_test.cpp solving.cpp strategy_test.cpp
  LIBRARIES pairmat_test_support)
