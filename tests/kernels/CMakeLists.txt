# The language and the expression front end, without the library.
pairmat_test(language_test SANITIZED
  SOURCES dual_test.cpp special_test.cpp translation_test.cpp rearrange_test.cpp
  LIBRARIES pairmat_kernels)

pairmat_test(kernels_test
  SOURCES builtin_test.cpp derivative_test.cpp expression_test.cpp file_test.cpp triangle_test.cpp
  LIBRARIES pairmat_test_support)
