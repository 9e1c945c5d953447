if(NOT PAIRMAT_CLI)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
pairmat_test(data_tests SOURCES ${sources} fixture.cpp LIBRARIES pairmat_data HDF5::HDF5)
