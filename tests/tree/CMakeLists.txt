pairmat_test(tree_test
  SOURCES clouds.cpp operator_test.cpp planner_test.cpp promise.cpp skeleton_test.cpp
          tolerance_test.cpp trees_test.cpp
          worst_case_test.cpp
  LIBRARIES pairmat_test_support)
